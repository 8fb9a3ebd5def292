package java.util;

/** Collections make these checks all the time, so they are small enough to inline. */
final class ObjectsCuts {
    static int checkIndex(int index, int length) {
        if (index < 0 || index >= length) throw new IndexOutOfBoundsException(VM.outOfBounds(index, length));
        return index;
    }

    static int checkFromIndexSize(int from, int size, int length) {
        if ((from | size | length) >= 0 && size <= length - from) return from;
        throw new IndexOutOfBoundsException(VM.outOfBounds(from, size, length));
    }
}
