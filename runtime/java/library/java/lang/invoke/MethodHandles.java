package java.lang.invoke;

/** Makes variable handles. There are no method handles, and none of the ten thousand methods behind them. */
public class MethodHandles {
    private MethodHandles() {}

    public static final class Lookup {
        private final Class<?> caller;

        private Lookup(Class<?> caller) { this.caller = caller; }

        public Class<?> lookupClass() { return caller; }

        /** The JDK asks this only to save time later. */
        public <T> Class<T> ensureInitialized(Class<T> type) throws IllegalAccessException { return type; }

        public VarHandle findVarHandle(Class<?> holder, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            VarHandle handle = VarHandle.ofField(holder, name, type);
            if (handle == null) throw new NoSuchFieldException(name);
            return handle;
        }
    }

    /** The compiler calls this in place of {@code lookup}. */
    public static Lookup lookupIn(Class<?> caller) { return new Lookup(caller); }

    public static Lookup publicLookup() { return new Lookup(Object.class); }
    public static Lookup privateLookupIn(Class<?> target, Lookup caller) throws IllegalAccessException { return new Lookup(target); }
    public static VarHandle arrayElementVarHandle(Class<?> array) { return VarHandle.ofElements(array); }
}
