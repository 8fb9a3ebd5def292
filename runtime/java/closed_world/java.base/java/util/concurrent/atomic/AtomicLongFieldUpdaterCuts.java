package java.util.concurrent.atomic;

import java.lang.invoke.VarHandle;

/** The JDK's uses reflection. */
final class AtomicLongFieldUpdaterCuts {
    static <U> AtomicLongFieldUpdater<U> newUpdater(Class<U> holder, String name) {
        VarHandle field = VarHandle.ofField(holder, name, long.class);
        if (field == null) throw new RuntimeException(new NoSuchFieldException(name));
        return new AtomicLongFieldUpdater<U>() {
            public long get(U object) { return field.load(object, 0, 'J'); }
            public void set(U object, long value) { field.swap(object, 0, 'J', value); }
            public void lazySet(U object, long value) { field.store(object, 0, 'J', value); }
            public boolean compareAndSet(U object, long from, long to) { return field.replace(object, 0, 'J', from, to); }
            public boolean weakCompareAndSet(U object, long from, long to) { return compareAndSet(object, from, to); }
        };
    }
}
