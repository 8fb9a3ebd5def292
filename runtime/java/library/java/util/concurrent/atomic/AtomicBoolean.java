package java.util.concurrent.atomic;

/** The JDK's uses variable handles. */
public class AtomicBoolean implements java.io.Serializable {
    private final AtomicInteger value = new AtomicInteger();

    public AtomicBoolean() {}
    public AtomicBoolean(boolean initial) { set(initial); }

    public final boolean get() { return value.get() != 0; }
    public final void set(boolean replacement) { value.set(replacement ? 1 : 0); }
    public final void lazySet(boolean replacement) { set(replacement); }
    public final boolean getAndSet(boolean replacement) { return value.getAndSet(replacement ? 1 : 0) != 0; }
    public final boolean compareAndSet(boolean expected, boolean replacement) { return value.compareAndSet(expected ? 1 : 0, replacement ? 1 : 0); }
    public String toString() { return String.valueOf(get()); }
}
