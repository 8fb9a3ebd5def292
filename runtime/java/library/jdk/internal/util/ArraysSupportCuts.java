package jdk.internal.util;

final class ArraysSupportCuts {
    /** Says that it has compared nothing, which leaves it all to the caller's plain loop. */
    static int vectorizedMismatch(Object a, long aOffset, Object b, long bOffset, int length, int scale) { return ~length; }
}
