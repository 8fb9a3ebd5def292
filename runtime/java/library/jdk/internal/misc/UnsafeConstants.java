package jdk.internal.misc;

/** The JVM would fill these in. */
final class UnsafeConstants {
    static final int ADDRESS_SIZE0 = 8, PAGE_SIZE = 4096, DATA_CACHE_LINE_FLUSH_SIZE = 0;
    static final boolean BIG_ENDIAN = false, UNALIGNED_ACCESS = true;
}
