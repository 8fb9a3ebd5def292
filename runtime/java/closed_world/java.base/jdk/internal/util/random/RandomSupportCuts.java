package jdk.internal.util.random;

/** The JDK's can ask for a secure seed, which reaches its security providers. */
final class RandomSupportCuts {
    static boolean secureRandomSeedRequested() { return false; }
    static long initialSeed() { return RandomSupport.mixMurmur64(System.nanoTime() ^ System.currentTimeMillis() << 32); }
}
