package sun.management;

import java.lang.management.MemoryUsage;

final class MemoryImplCuts {
    /** Memory outside the heap is not counted. */
    static MemoryUsage getMemoryUsage0(MemoryImpl memory, boolean heap) {
        Runtime runtime = Runtime.getRuntime();
        long total = runtime.totalMemory();
        return heap ? new MemoryUsage(-1, total - runtime.freeMemory(), total, runtime.maxMemory()) : new MemoryUsage(-1, 0, 0, -1);
    }
}
