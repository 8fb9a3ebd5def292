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
        return VM.getInt(array, 8);
    }

    static Object get(Object array, int index) {
        if (index < 0 || index >= getLength(array)) throw new ArrayIndexOutOfBoundsException();
        if (array instanceof boolean[] values) return values[index];
        if (array instanceof byte[] values) return values[index];
        if (array instanceof char[] values) return values[index];
        if (array instanceof short[] values) return values[index];
        if (array instanceof int[] values) return values[index];
        if (array instanceof long[] values) return values[index];
        if (array instanceof float[] values) return values[index];
        if (array instanceof double[] values) return values[index];
        return ((Object[]) array)[index];
    }

    static void set(Object array, int index, Object value) {
        Object old = get(array, index);
        if (array instanceof Object[] values && (value == null || array.getClass().getComponentType().isInstance(value))) values[index] = value;
        else if (array instanceof Object[] || value == null || !widens(value, old)) throw new IllegalArgumentException("argument type mismatch");
        else if (array instanceof boolean[] values) values[index] = (Boolean) value;
        else if (array instanceof char[] values) values[index] = (Character) value;
        else setNumber(array, index, value instanceof Character c ? Integer.valueOf(c) : (Number) value);
    }

    private static boolean widens(Object from, Object to) {
        java.util.List<Class<?>> order = java.util.List.of(Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class);
        int rank = order.indexOf(from instanceof Character ? Integer.class : from.getClass());
        return from.getClass() == to.getClass() || rank >= 0 && rank <= order.indexOf(to.getClass());
    }

    private static void setNumber(Object array, int index, Number value) {
        if (array instanceof byte[] values) values[index] = value.byteValue();
        else if (array instanceof short[] values) values[index] = value.shortValue();
        else if (array instanceof int[] values) values[index] = value.intValue();
        else if (array instanceof long[] values) values[index] = value.longValue();
        else if (array instanceof float[] values) values[index] = value.floatValue();
        else ((double[]) array)[index] = value.doubleValue();
    }
}
