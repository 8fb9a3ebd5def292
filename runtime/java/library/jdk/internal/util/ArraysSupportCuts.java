package jdk.internal.util;

final class ArraysSupportCuts {
    /** Gives -1 if there is none, which tells the caller that no element is left to compare. */
    static int vectorizedMismatch(Object a, long aOffset, Object b, long bOffset, int length, int scale) {
        return (int) (VM.mismatch(a, aOffset, b, bOffset, (long) length << scale) >> scale);
    }
}
