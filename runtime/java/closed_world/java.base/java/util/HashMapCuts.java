package java.util;

public final class HashMapCuts {
    /** The JDK's reads generic signatures. Without an order, a crowded bin is only slower. */
    public static Class<?> comparableClassFor(Object key) {
        boolean known = key instanceof String || key instanceof Integer || key instanceof Long
                || key instanceof Double || key instanceof Float || key instanceof Character || key instanceof Short;
        return known ? key.getClass() : null;
    }
}
