package java.util.concurrent;

final class ConcurrentHashMapCuts {
    static Class<?> comparableClassFor(Object key) { return java.util.HashMapCuts.comparableClassFor(key); }
}
