package java.lang;

/** Printing a double takes a thread's variable on JDK 17, and should not take atomics, or a tracer's stack walks. */
final class ThreadLocalCuts {
    private static final int GOLDEN_RATIO = 0x61c88647;
    private static int hash;

    static void initializer() {}
    static void printStackTrace(ThreadLocal<?> variable) {}

    static int nextHashCode() {
        synchronized (ThreadLocal.class) { return hash += GOLDEN_RATIO; }
    }
}
