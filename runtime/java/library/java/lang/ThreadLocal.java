package java.lang;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;

/** Each variable has an index into every thread's array of values. */
public class ThreadLocal<T> {
    private static final Object NULL = new Object();
    private static int count;

    private final int index = nextIndex();

    private static synchronized int nextIndex() { return count++; }

    public static <S> ThreadLocal<S> withInitial(Supplier<? extends S> supplier) {
        Objects.requireNonNull(supplier);
        return new ThreadLocal<S>() {
            protected S initialValue() { return supplier.get(); }
        };
    }

    protected T initialValue() { return null; }

    private Object[] values() { return values(Thread.currentThread()); }

    private Object[] values(Thread thread) {
        if (thread.locals == null) thread.locals = new Object[index + 8];
        if (thread.locals.length <= index) thread.locals = Arrays.copyOf(thread.locals, 2 * index);
        return thread.locals;
    }

    @SuppressWarnings("unchecked")
    public T get() {
        Object value = values()[index];
        return value == NULL ? null : value != null ? (T) value : store(initialValue());
    }

    private T store(T value) {
        values()[index] = value == null ? NULL : value;
        return value;
    }

    T childValue(T parentValue) { return parentValue; }

    @SuppressWarnings("unchecked")
    void copyTo(Thread child) {
        Object value = values()[index];
        if (value != null) values(child)[index] = Objects.requireNonNullElse(childValue(value == NULL ? null : (T) value), NULL);
    }

    public void set(T value) { store(value); }

    public void remove() { values()[index] = null; }
}
