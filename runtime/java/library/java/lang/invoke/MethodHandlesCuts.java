package java.lang.invoke;

/** Without a look-up there are no handles, and none of the ten thousand methods behind them. */
final class MethodHandlesCuts {
    static void initializer() {}
    static MethodHandles.Lookup lookup() { throw unsupported(); }
    static MethodHandles.Lookup publicLookup() { throw unsupported(); }
    static VarHandle arrayElementVarHandle(Class<?> array) { throw unsupported(); }
    static VarHandle byteArrayViewVarHandle(Class<?> view, java.nio.ByteOrder order) { throw unsupported(); }

    private static RuntimeException unsupported() {
        return new UnsupportedOperationException("Method handles and variable handles are not supported");
    }
}
