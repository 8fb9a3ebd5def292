package java.util.concurrent.atomic;

/** One counter: the JDK's spreads over several, with variable handles. */
public class LongAdder extends Number {
    private final AtomicLong total = new AtomicLong();

    public void add(long amount) { total.addAndGet(amount); }
    public void increment() { add(1); }
    public void decrement() { add(-1); }
    public void reset() { total.set(0); }
    public long sum() { return total.get(); }
    public long sumThenReset() { return total.getAndSet(0); }
    public int intValue() { return (int) sum(); }
    public long longValue() { return sum(); }
    public float floatValue() { return sum(); }
    public double doubleValue() { return sum(); }
    public String toString() { return total.toString(); }
}
