package java.lang.reflect;

final class ArrayCuts {
    static Object newArray(Class<?> element, int length) {
        if (element.isPrimitive() && element == void.class) throw new IllegalArgumentException();
        return VM.newArray(element, length);
    }

    static Object multiNewArray(Class<?> element, int[] lengths) {
        if (lengths.length == 0) throw new IllegalArgumentException("Wrong number of dimensions");
        if (lengths.length == 1) return newArray(element, lengths[0]);
        int[] inner = java.util.Arrays.copyOfRange(lengths, 1, lengths.length);
        Class<?> row = element;
        for (int length : inner) {
            if (length < 0) throw new NegativeArraySizeException(Integer.toString(length));
            row = row.arrayType();
        }
        Object[] rows = (Object[]) newArray(row, lengths[0]);
        for (int i = 0; i < rows.length; i++) rows[i] = multiNewArray(element, inner);
        return rows;
    }

    static int getLength(Object array) {
        if (!array.getClass().isArray()) throw new IllegalArgumentException("Argument is not an array");
        return VM.getInt(array, Members.ARRAY_LENGTH);
    }

    private static char letter(Object array) { return Primitives.letter(array.getClass().getComponentType()); }

    private static long offset(Object array, int index) {
        if (index >= getLength(array) || index < 0) throw new ArrayIndexOutOfBoundsException();
        return Members.ARRAY_DATA + (long) index * Primitives.size(letter(array));
    }

    static Object get(Object array, int index) {
        long offset = offset(array, index);
        return array instanceof Object[] values ? values[index] : Primitives.box(letter(array), Primitives.load(letter(array), array, offset));
    }

    static void set(Object array, int index, Object value) {
        long offset = offset(array, index);
        if (!(array instanceof Object[] values)) {
            if (value == null) throw new IllegalArgumentException();
            Primitives.store(letter(array), array, offset, Primitives.bits(widened(value, letter(array))));
        } else if (value == null || array.getClass().getComponentType().isInstance(value)) {
            values[index] = value;
        } else {
            throw new IllegalArgumentException("array element type mismatch");
        }
    }

    private static Object widened(Object value, char letter) {
        Object widened = Primitives.widen(value, letter);
        if (widened == null) throw new IllegalArgumentException("argument type mismatch");
        return widened;
    }

    private static Object primitives(Object array) {
        if (array instanceof Object[]) throw new IllegalArgumentException("Argument is not an array of primitive type");
        return array;
    }

    static boolean getBoolean(Object array, int index) { return (Boolean) widened(get(primitives(array), index), 'Z'); }
    static byte getByte(Object array, int index) { return (Byte) widened(get(primitives(array), index), 'B'); }
    static char getChar(Object array, int index) { return (Character) widened(get(primitives(array), index), 'C'); }
    static short getShort(Object array, int index) { return (Short) widened(get(primitives(array), index), 'S'); }
    static int getInt(Object array, int index) { return (Integer) widened(get(primitives(array), index), 'I'); }
    static long getLong(Object array, int index) { return (Long) widened(get(primitives(array), index), 'J'); }
    static float getFloat(Object array, int index) { return (Float) widened(get(primitives(array), index), 'F'); }
    static double getDouble(Object array, int index) { return (Double) widened(get(primitives(array), index), 'D'); }

    static void setBoolean(Object array, int index, boolean value) { set(primitives(array), index, value); }
    static void setByte(Object array, int index, byte value) { set(primitives(array), index, value); }
    static void setChar(Object array, int index, char value) { set(primitives(array), index, value); }
    static void setShort(Object array, int index, short value) { set(primitives(array), index, value); }
    static void setInt(Object array, int index, int value) { set(primitives(array), index, value); }
    static void setLong(Object array, int index, long value) { set(primitives(array), index, value); }
    static void setFloat(Object array, int index, float value) { set(primitives(array), index, value); }
    static void setDouble(Object array, int index, double value) { set(primitives(array), index, value); }
}
