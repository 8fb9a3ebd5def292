package jdk.internal.misc;

/** From this release on, offsets are longs. */
class ArrayOffsets {
    public static final long ARRAY_BOOLEAN_BASE_OFFSET = 16, ARRAY_BYTE_BASE_OFFSET = 16, ARRAY_CHAR_BASE_OFFSET = 16,
            ARRAY_SHORT_BASE_OFFSET = 16, ARRAY_INT_BASE_OFFSET = 16, ARRAY_LONG_BASE_OFFSET = 16,
            ARRAY_FLOAT_BASE_OFFSET = 16, ARRAY_DOUBLE_BASE_OFFSET = 16, ARRAY_OBJECT_BASE_OFFSET = 16;

    public long arrayBaseOffset(Class<?> array) { return 16; }
}
