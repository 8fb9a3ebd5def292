package java.util;

import jdk.internal.util.Preconditions;

/** Collections make these checks all the time, so they are small enough to inline. */
final class ObjectsCuts {
    static int checkIndex(int index, int length) {
        if (index < 0 || index >= length) throw new IndexOutOfBoundsException(VM.outOfBounds(index, length));
        return index;
    }

    static int checkFromIndexSize(int from, int size, int length) {
        return (from | size | length) >= 0 && size <= length - from ? from : Preconditions.checkFromIndexSize(from, size, length, null);
    }
}
