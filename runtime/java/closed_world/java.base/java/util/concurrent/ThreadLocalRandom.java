package java.util.concurrent;

import java.util.Random;

public class ThreadLocalRandom extends Random {
    private static final ThreadLocal<ThreadLocalRandom> CURRENT = ThreadLocal.withInitial(ThreadLocalRandom::new);

    private int probe = nextInt() | 1;

    private ThreadLocalRandom() {}

    /** Only {@code Random}'s constructor may, which runs before there is a probe. */
    public void setSeed(long seed) {
        if (probe != 0) throw new UnsupportedOperationException();
        super.setSeed(seed);
    }

    public static ThreadLocalRandom current() { return CURRENT.get(); }

    // What the JDK's concurrent collections use to spread contention.
    static void localInit() {}
    public static int getProbe() { return current().probe; }
    public static int advanceProbe(int old) { return current().probe = nextSecondarySeed() | 1; }
    static int nextSecondarySeed() { return current().nextInt(); }
}
