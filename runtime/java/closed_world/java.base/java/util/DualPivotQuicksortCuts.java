package java.util;

/** Sorting an array of one type should not bring in the parallel sorts of all four. */
final class DualPivotQuicksortCuts {
    static void sort(int[] a, int parallelism, int low, int high) { DualPivotQuicksort.sort(null, a, 0, low, high); }
    static void sort(long[] a, int parallelism, int low, int high) { DualPivotQuicksort.sort(null, a, 0, low, high); }
}
