package java.util.concurrent.atomic;

import java.lang.invoke.VarHandle;

/** The JDK's uses reflection. */
final class AtomicIntegerFieldUpdaterCuts {
    static <U> AtomicIntegerFieldUpdater<U> newUpdater(Class<U> holder, String name) {
        VarHandle field = VarHandle.ofField(holder, name, int.class);
        if (field == null) throw new RuntimeException(new NoSuchFieldException(name));
        return new AtomicIntegerFieldUpdater<U>() {
            public int get(U object) { return (int) field.load(object, 0, 'J'); }
            public void set(U object, int value) { field.swap(object, 0, 'J', value); }
            public void lazySet(U object, int value) { field.store(object, 0, 'J', value); }
            public boolean compareAndSet(U object, int from, int to) { return field.replace(object, 0, 'J', from, to); }
            public boolean weakCompareAndSet(U object, int from, int to) { return compareAndSet(object, from, to); }
        };
    }
}
