package jdk.internal.util;

/** Big-endian numbers in arrays of bytes, for which the JDK uses variable handles. */
public final class ByteArray {
    private static long get(byte[] bytes, int at, int size) {
        long value = 0;
        for (int i = 0; i < size; i++) value = value << 8 | bytes[at + i] & 0xff;
        return value;
    }

    private static void set(byte[] bytes, int at, int size, long value) {
        for (int i = size - 1; i >= 0; i--, value >>= 8) bytes[at + i] = (byte) value;
    }

    public static boolean getBoolean(byte[] bytes, int at) { return bytes[at] != 0; }
    public static char getChar(byte[] bytes, int at) { return (char) get(bytes, at, 2); }
    public static short getShort(byte[] bytes, int at) { return (short) get(bytes, at, 2); }
    public static int getUnsignedShort(byte[] bytes, int at) { return (int) get(bytes, at, 2); }
    public static int getInt(byte[] bytes, int at) { return (int) get(bytes, at, 4); }
    public static long getLong(byte[] bytes, int at) { return get(bytes, at, 8); }
    public static float getFloat(byte[] bytes, int at) { return Float.intBitsToFloat(getInt(bytes, at)); }
    public static double getDouble(byte[] bytes, int at) { return Double.longBitsToDouble(getLong(bytes, at)); }

    public static void setBoolean(byte[] bytes, int at, boolean value) { bytes[at] = (byte) (value ? 1 : 0); }
    public static void setChar(byte[] bytes, int at, char value) { set(bytes, at, 2, value); }
    public static void setShort(byte[] bytes, int at, short value) { set(bytes, at, 2, value); }
    public static void setUnsignedShort(byte[] bytes, int at, int value) { set(bytes, at, 2, value); }
    public static void setInt(byte[] bytes, int at, int value) { set(bytes, at, 4, value); }
    public static void setLong(byte[] bytes, int at, long value) { set(bytes, at, 8, value); }
    public static void setFloat(byte[] bytes, int at, float value) { setInt(bytes, at, Float.floatToIntBits(value)); }
    public static void setDouble(byte[] bytes, int at, double value) { setLong(bytes, at, Double.doubleToLongBits(value)); }
    public static void setFloatRaw(byte[] bytes, int at, float value) { setInt(bytes, at, Float.floatToRawIntBits(value)); }
    public static void setDoubleRaw(byte[] bytes, int at, double value) { setLong(bytes, at, Double.doubleToRawLongBits(value)); }
}
