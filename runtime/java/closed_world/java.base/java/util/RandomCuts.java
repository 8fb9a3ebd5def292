package java.util;

/** The JDK's initialiser serves serialisation, and would bring reflection into every program that throws a die. */
final class RandomCuts {
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;
    private static long last;

    static void initializer() {}

    static long seedUniquifier() {
        synchronized (Random.class) { return last += GOLDEN_RATIO; }
    }
}
