package jdk.internal.misc;

import java.lang.VM;
import java.lang.reflect.Field;

/** What the JDK's atomics, locks, concurrent collections and heap buffers need. */
public final class Unsafe extends ArrayOffsets {
    public static final int ARRAY_BOOLEAN_INDEX_SCALE = 1, ARRAY_BYTE_INDEX_SCALE = 1, ARRAY_CHAR_INDEX_SCALE = 2,
            ARRAY_SHORT_INDEX_SCALE = 2, ARRAY_INT_INDEX_SCALE = 4, ARRAY_LONG_INDEX_SCALE = 8,
            ARRAY_FLOAT_INDEX_SCALE = 4, ARRAY_DOUBLE_INDEX_SCALE = 8, ARRAY_OBJECT_INDEX_SCALE = 8;
    private static final Unsafe INSTANCE = new Unsafe();

    private Unsafe() {}

    public static Unsafe getUnsafe() { return INSTANCE; }

    public boolean isBigEndian() { return false; }
    public long objectFieldOffset(Field field) { return Members.offset(field); }

    public long objectFieldOffset(Class<?> owner, String name) {
        int offset = VM.fieldOffset(owner, name.hashCode());
        if (offset < 0) throw new InternalError(name);
        return offset;
    }

    public int arrayIndexScale(Class<?> array) {
        if (array == boolean[].class || array == byte[].class) return 1;
        if (array == char[].class || array == short[].class) return 2;
        return array == int[].class || array == float[].class ? 4 : 8;
    }

    public void ensureClassInitialized(Class<?> type) {}
    public Object allocateUninitializedArray(Class<?> element, int length) { return VM.newArray(element, length); }
    public void loadFence() { VM.fence(); }
    public void storeFence() { VM.fence(); }
    public void storeStoreFence() { VM.fence(); }
    public void fullFence() { VM.fence(); }
    public void unpark(Object thread) { if (thread != null) VM.unpark((Thread) thread); }

    public void park(boolean absolute, long time) {
        long nanoseconds = absolute ? Math.min(time - System.currentTimeMillis(), 1L << 42) * 1_000_000 : time;
        if (nanoseconds > 0 || !absolute && time == 0) VM.park(nanoseconds);
    }

    public void copyMemory(Object source, long from, Object target, long to, long size) { VM.move(source, from, target, to, size); }

    public void copySwapMemory(Object source, long from, Object target, long to, long size, long element) {
        VM.move(source, from, target, to, size);
        for (long start = to; start < to + size; start += element) {
            for (long low = start, high = start + element - 1; low < high; low++, high--) {
                byte held = getByte(target, low);
                putByte(target, low, getByte(target, high));
                putByte(target, high, held);
            }
        }
    }

    public byte getByte(Object o, long at) { return (byte) VM.getByte(o, at); }
    public void putByte(Object o, long at, byte value) { VM.putByte(o, at, value); }

    private static short ordered(short value, boolean big) { return big ? Short.reverseBytes(value) : value; }
    private static int ordered(int value, boolean big) { return big ? Integer.reverseBytes(value) : value; }
    private static long ordered(long value, boolean big) { return big ? Long.reverseBytes(value) : value; }

    public char getCharUnaligned(Object o, long at, boolean big) { return (char) getShortUnaligned(o, at, big); }
    public short getShortUnaligned(Object o, long at, boolean big) { return ordered((short) VM.getShort(o, at), big); }
    public int getIntUnaligned(Object o, long at, boolean big) { return ordered(VM.getInt(o, at), big); }
    public long getLongUnaligned(Object o, long at, boolean big) { return ordered(VM.getLong(o, at), big); }
    public void putCharUnaligned(Object o, long at, char value, boolean big) { putShortUnaligned(o, at, (short) value, big); }
    public void putShortUnaligned(Object o, long at, short value, boolean big) { VM.putShort(o, at, ordered(value, big)); }
    public void putIntUnaligned(Object o, long at, int value, boolean big) { VM.putInt(o, at, ordered(value, big)); }
    public void putLongUnaligned(Object o, long at, long value, boolean big) { VM.putLong(o, at, ordered(value, big)); }

    public int getInt(Object o, long at) { return VM.getInt(o, at); }
    public int getIntVolatile(Object o, long at) { return VM.getInt(o, at); }
    public int getIntAcquire(Object o, long at) { return VM.getInt(o, at); }
    public int getIntOpaque(Object o, long at) { return VM.getInt(o, at); }
    public void putInt(Object o, long at, int value) { VM.putInt(o, at, value); }
    public void putIntVolatile(Object o, long at, int value) { getAndSetInt(o, at, value); }
    public void putIntRelease(Object o, long at, int value) { VM.putInt(o, at, value); }
    public void putIntOpaque(Object o, long at, int value) { VM.putInt(o, at, value); }
    public int compareAndExchangeInt(Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to); }
    public boolean compareAndSetInt(Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to) == from; }
    public boolean weakCompareAndSetInt(Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to) == from; }
    public boolean weakCompareAndSetIntPlain(Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to) == from; }

    public int getAndSetInt(Object o, long at, int value) {
        int old;
        do old = VM.getInt(o, at); while (!compareAndSetInt(o, at, old, value));
        return old;
    }

    public int getAndAddInt(Object o, long at, int value) {
        int old;
        do old = VM.getInt(o, at); while (!compareAndSetInt(o, at, old, old + value));
        return old;
    }

    public int getAndBitwiseAndInt(Object o, long at, int value) {
        int old;
        do old = VM.getInt(o, at); while (!compareAndSetInt(o, at, old, old & value));
        return old;
    }

    public int getAndBitwiseOrInt(Object o, long at, int value) {
        int old;
        do old = VM.getInt(o, at); while (!compareAndSetInt(o, at, old, old | value));
        return old;
    }

    public long getLong(Object o, long at) { return VM.getLong(o, at); }
    public long getLongVolatile(Object o, long at) { return VM.getLong(o, at); }
    public long getLongAcquire(Object o, long at) { return VM.getLong(o, at); }
    public long getLongOpaque(Object o, long at) { return VM.getLong(o, at); }
    public void putLong(Object o, long at, long value) { VM.putLong(o, at, value); }
    public void putLongVolatile(Object o, long at, long value) { getAndSetLong(o, at, value); }
    public void putLongRelease(Object o, long at, long value) { VM.putLong(o, at, value); }
    public void putLongOpaque(Object o, long at, long value) { VM.putLong(o, at, value); }
    public long compareAndExchangeLong(Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to); }
    public boolean compareAndSetLong(Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to) == from; }
    public boolean weakCompareAndSetLong(Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to) == from; }
    public boolean weakCompareAndSetLongPlain(Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to) == from; }

    public long getAndSetLong(Object o, long at, long value) {
        long old;
        do old = VM.getLong(o, at); while (!compareAndSetLong(o, at, old, value));
        return old;
    }

    public long getAndAddLong(Object o, long at, long value) {
        long old;
        do old = VM.getLong(o, at); while (!compareAndSetLong(o, at, old, old + value));
        return old;
    }

    public Object getReference(Object o, long at) { return VM.getReference(o, at); }
    public Object getReferenceVolatile(Object o, long at) { return VM.getReference(o, at); }
    public Object getReferenceAcquire(Object o, long at) { return VM.getReference(o, at); }
    public Object getReferenceOpaque(Object o, long at) { return VM.getReference(o, at); }
    public void putReference(Object o, long at, Object value) { VM.putReference(o, at, value); }
    public void putReferenceVolatile(Object o, long at, Object value) { getAndSetReference(o, at, value); }
    public void putReferenceRelease(Object o, long at, Object value) { VM.putReference(o, at, value); }
    public void putReferenceOpaque(Object o, long at, Object value) { VM.putReference(o, at, value); }
    public Object compareAndExchangeReference(Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to); }
    public boolean compareAndSetReference(Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to) == from; }
    public boolean weakCompareAndSetReference(Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to) == from; }
    public boolean weakCompareAndSetReferencePlain(Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to) == from; }

    public Object getAndSetReference(Object o, long at, Object value) {
        Object old;
        do old = VM.getReference(o, at); while (!compareAndSetReference(o, at, old, value));
        return old;
    }
}
