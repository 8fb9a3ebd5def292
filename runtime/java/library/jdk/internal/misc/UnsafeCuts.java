package jdk.internal.misc;

import java.lang.VM;
import java.lang.reflect.Field;

/** The JDK's natives, and what HotSpot has intrinsics for. The processor keeps all orders but a store's before a load. */
final class UnsafeCuts {
    static void registerNatives() {}

    static boolean getBoolean(Unsafe u, Object o, long at) { return VM.getByte(o, at) != 0; }
    static boolean getBooleanVolatile(Unsafe u, Object o, long at) { return VM.getByte(o, at) != 0; }
    static void putBoolean(Unsafe u, Object o, long at, boolean value) { VM.putByte(o, at, value ? 1 : 0); }
    static void putBooleanVolatile(Unsafe u, Object o, long at, boolean value) { VM.putByte(o, at, value ? 1 : 0); VM.fence(); }

    static byte getByte(Unsafe u, Object o, long at) { return (byte) VM.getByte(o, at); }
    static byte getByteVolatile(Unsafe u, Object o, long at) { return (byte) VM.getByte(o, at); }
    static void putByte(Unsafe u, Object o, long at, byte value) { VM.putByte(o, at, value); }
    static void putByteVolatile(Unsafe u, Object o, long at, byte value) { VM.putByte(o, at, value); VM.fence(); }

    static char getChar(Unsafe u, Object o, long at) { return (char) VM.getShort(o, at); }
    static char getCharVolatile(Unsafe u, Object o, long at) { return (char) VM.getShort(o, at); }
    static void putChar(Unsafe u, Object o, long at, char value) { VM.putShort(o, at, value); }
    static void putCharVolatile(Unsafe u, Object o, long at, char value) { VM.putShort(o, at, value); VM.fence(); }
    static char getCharUnaligned(Unsafe u, Object o, long at) { return (char) VM.getShort(o, at); }
    static void putCharUnaligned(Unsafe u, Object o, long at, char value) { VM.putShort(o, at, value); }

    static short getShort(Unsafe u, Object o, long at) { return (short) VM.getShort(o, at); }
    static short getShortVolatile(Unsafe u, Object o, long at) { return (short) VM.getShort(o, at); }
    static void putShort(Unsafe u, Object o, long at, short value) { VM.putShort(o, at, value); }
    static void putShortVolatile(Unsafe u, Object o, long at, short value) { VM.putShort(o, at, value); VM.fence(); }
    static short getShortUnaligned(Unsafe u, Object o, long at) { return (short) VM.getShort(o, at); }
    static void putShortUnaligned(Unsafe u, Object o, long at, short value) { VM.putShort(o, at, value); }

    static int getInt(Unsafe u, Object o, long at) { return VM.getInt(o, at); }
    static int getIntVolatile(Unsafe u, Object o, long at) { return VM.getInt(o, at); }
    static void putInt(Unsafe u, Object o, long at, int value) { VM.putInt(o, at, value); }
    static void putIntVolatile(Unsafe u, Object o, long at, int value) { VM.putInt(o, at, value); VM.fence(); }
    static void putIntRelease(Unsafe u, Object o, long at, int value) { VM.putInt(o, at, value); }
    static int compareAndExchangeInt(Unsafe u, Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to); }
    static boolean compareAndSetInt(Unsafe u, Object o, long at, int from, int to) { return VM.exchangeInt(o, at, from, to) == from; }
    static int getIntUnaligned(Unsafe u, Object o, long at) { return VM.getInt(o, at); }
    static void putIntUnaligned(Unsafe u, Object o, long at, int value) { VM.putInt(o, at, value); }

    static long getLong(Unsafe u, Object o, long at) { return VM.getLong(o, at); }
    static long getLongVolatile(Unsafe u, Object o, long at) { return VM.getLong(o, at); }
    static void putLong(Unsafe u, Object o, long at, long value) { VM.putLong(o, at, value); }
    static void putLongVolatile(Unsafe u, Object o, long at, long value) { VM.putLong(o, at, value); VM.fence(); }
    static void putLongRelease(Unsafe u, Object o, long at, long value) { VM.putLong(o, at, value); }
    static long compareAndExchangeLong(Unsafe u, Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to); }
    static boolean compareAndSetLong(Unsafe u, Object o, long at, long from, long to) { return VM.exchangeLong(o, at, from, to) == from; }
    static long getLongUnaligned(Unsafe u, Object o, long at) { return VM.getLong(o, at); }
    static void putLongUnaligned(Unsafe u, Object o, long at, long value) { VM.putLong(o, at, value); }

    static float getFloat(Unsafe u, Object o, long at) { return Float.intBitsToFloat(VM.getInt(o, at)); }
    static float getFloatVolatile(Unsafe u, Object o, long at) { return Float.intBitsToFloat(VM.getInt(o, at)); }
    static void putFloat(Unsafe u, Object o, long at, float value) { VM.putInt(o, at, Float.floatToRawIntBits(value)); }
    static void putFloatVolatile(Unsafe u, Object o, long at, float value) { VM.putInt(o, at, Float.floatToRawIntBits(value)); VM.fence(); }

    static double getDouble(Unsafe u, Object o, long at) { return Double.longBitsToDouble(VM.getLong(o, at)); }
    static double getDoubleVolatile(Unsafe u, Object o, long at) { return Double.longBitsToDouble(VM.getLong(o, at)); }
    static void putDouble(Unsafe u, Object o, long at, double value) { VM.putLong(o, at, Double.doubleToRawLongBits(value)); }
    static void putDoubleVolatile(Unsafe u, Object o, long at, double value) { VM.putLong(o, at, Double.doubleToRawLongBits(value)); VM.fence(); }

    static Object getReference(Unsafe u, Object o, long at) { return VM.getReference(o, at); }
    static Object getReferenceVolatile(Unsafe u, Object o, long at) { return VM.getReference(o, at); }
    static void putReference(Unsafe u, Object o, long at, Object value) { VM.putReference(o, at, value); }
    static void putReferenceVolatile(Unsafe u, Object o, long at, Object value) { VM.putReference(o, at, value); VM.fence(); }
    static void putReferenceRelease(Unsafe u, Object o, long at, Object value) { VM.putReference(o, at, value); }
    static Object compareAndExchangeReference(Unsafe u, Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to); }
    static boolean compareAndSetReference(Unsafe u, Object o, long at, Object from, Object to) { return VM.exchangeReference(o, at, from, to) == from; }

    static void loadFence(Unsafe u) { VM.fence(); }
    static void storeFence(Unsafe u) { VM.fence(); }
    static void fullFence(Unsafe u) { VM.fence(); }
    static void unpark(Unsafe u, Object thread) { if (thread != null) VM.unpark((Thread) thread); }

    static void park(Unsafe u, boolean absolute, long time) {
        long nanoseconds = absolute ? Math.min(time - System.currentTimeMillis(), 1L << 42) * 1_000_000 : time;
        if (nanoseconds > 0 || !absolute && time == 0) VM.park(nanoseconds);
    }

    static long allocateMemory0(Unsafe u, long size) { return VM.reallocate(0, size); }
    static long reallocateMemory0(Unsafe u, long address, long size) { return VM.reallocate(address, size); }
    static void freeMemory0(Unsafe u, long address) { VM.free(address); }
    static void setMemory0(Unsafe u, Object o, long at, long size, byte value) { VM.fill(o, at, size, value); }
    static void copyMemory0(Unsafe u, Object source, long from, Object target, long to, long size) { VM.move(source, from, target, to, size); }

    static void copySwapMemory0(Unsafe u, Object source, long from, Object target, long to, long size, long element) {
        VM.move(source, from, target, to, size);
        for (long start = to; start < to + size; start += element) {
            for (long low = start, high = start + element - 1; low < high; low++, high--) {
                int held = VM.getByte(target, low);
                VM.putByte(target, low, VM.getByte(target, high));
                VM.putByte(target, high, held);
            }
        }
    }

    static long objectFieldOffset0(Unsafe u, Field field) { return Members.offset(field); }
    static long staticFieldOffset0(Unsafe u, Field field) { return Members.offset(field); }
    static Object staticFieldBase0(Unsafe u, Field field) { return null; }

    static long objectFieldOffset1(Unsafe u, Class<?> owner, String name) {
        int offset = VM.fieldOffset(owner, name.hashCode());
        if (offset < 0) throw new InternalError(name);
        return offset;
    }

    static int arrayBaseOffset0(Unsafe u, Class<?> array) { return Members.ARRAY_DATA; }

    static int arrayIndexScale0(Unsafe u, Class<?> array) {
        if (array == boolean[].class || array == byte[].class) return 1;
        if (array == char[].class || array == short[].class) return 2;
        return array == int[].class || array == float[].class ? 4 : 8;
    }

    static Object allocateInstance(Unsafe u, Class<?> type) throws InstantiationException { return Members.allocate(type); }
    static boolean shouldBeInitialized0(Unsafe u, Class<?> type) { return !Members.isInitialized(type); }
    static void ensureClassInitialized0(Unsafe u, Class<?> type) { Members.initialize(type); }
    static void throwException(Unsafe u, Throwable exception) throws Throwable { throw exception; }

    static int getLoadAverage0(Unsafe u, double[] averages, int count) { return VM.loadAverages(averages, count); }
}
