package java.lang.invoke;

final class ConstantBootstrapsCuts {
    static Object getStaticFinal(MethodHandles.Lookup lookup, String name, Class<?> type, Class<?> owner) throws Throwable {
        MethodHandle getter;
        try {
            getter = lookup.findStaticGetter(owner, name, type);
        } catch (ReflectiveOperationException cause) {
            throw MethodHandleNatives.mapLookupExceptionToError(cause);
        }
        if (!getter.direct().slot.isFinal()) throw new IncompatibleClassChangeError("not a final field: " + name);
        return getter.call(new Object[0]);
    }
}
