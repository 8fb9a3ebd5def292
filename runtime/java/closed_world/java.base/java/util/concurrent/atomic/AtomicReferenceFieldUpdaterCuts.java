package java.util.concurrent.atomic;

import java.lang.invoke.VarHandle;

/** The JDK's uses reflection. */
final class AtomicReferenceFieldUpdaterCuts {
    static <U, V> AtomicReferenceFieldUpdater<U, V> newUpdater(Class<U> holder, Class<V> type, String name) {
        VarHandle field = VarHandle.ofField(holder, name, type);
        if (field == null) throw new RuntimeException(new NoSuchFieldException(name));
        return new AtomicReferenceFieldUpdater<U, V>() {
            public V get(U object) { return (V) field.load(object, 0); }
            public void set(U object, V value) { field.swap(object, 0, value); }
            public void lazySet(U object, V value) { field.store(object, 0, value); }
            public boolean compareAndSet(U object, V from, V to) { return field.replace(object, 0, from, to); }
            public boolean weakCompareAndSet(U object, V from, V to) { return compareAndSet(object, from, to); }
        };
    }
}
