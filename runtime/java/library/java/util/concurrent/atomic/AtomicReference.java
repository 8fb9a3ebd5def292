package java.util.concurrent.atomic;

import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** The JDK's uses variable handles. */
public class AtomicReference<V> implements java.io.Serializable {
    private static final int VALUE = VM.fieldOffset(AtomicReference.class, "value".hashCode());

    private volatile V value;

    public AtomicReference() {}
    public AtomicReference(V value) { this.value = value; }

    public final V get() { return value; }
    public final void set(V replacement) { value = replacement; }
    public final void lazySet(V replacement) { value = replacement; }
    public final boolean compareAndSet(V expected, V replacement) { return VM.exchangeReference(this, VALUE, expected, replacement) == expected; }
    public final V getAndSet(V replacement) { return getAndUpdate(old -> replacement); }
    public final V accumulateAndGet(V other, BinaryOperator<V> function) { return updateAndGet(old -> function.apply(old, other)); }
    public final V getAndAccumulate(V other, BinaryOperator<V> function) { return getAndUpdate(old -> function.apply(old, other)); }
    public final V getAndUpdate(UnaryOperator<V> function) { return update(function, true); }
    public final V updateAndGet(UnaryOperator<V> function) { return update(function, false); }
    public String toString() { return String.valueOf(value); }

    private V update(UnaryOperator<V> function, boolean giveOld) {
        while (true) {
            V old = value, replacement = function.apply(old);
            if (compareAndSet(old, replacement)) return giveOld ? old : replacement;
        }
    }
}
