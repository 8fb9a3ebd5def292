package java.util.concurrent.atomic;

import java.util.concurrent.ThreadLocalRandom;

/** The JDK's keeps its probe in the thread. */
final class Striped64Cuts {
    static int getProbe() { return ThreadLocalRandom.getProbe(); }
    static int advanceProbe(int probe) { return ThreadLocalRandom.advanceProbe(probe); }
}
