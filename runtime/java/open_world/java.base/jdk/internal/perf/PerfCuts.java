package jdk.internal.perf;

import java.nio.ByteBuffer;

/** The JDK's classes keep counters for tools, and none is watching. */
final class PerfCuts {
    static void registerNatives() {}
    static ByteBuffer createLong(Perf perf, String name, int variability, int units, long value) { return ByteBuffer.allocate(Long.BYTES); }
}
