package java.lang;

/** Values of the primitive types, as boxes and as bits. A type is the letter of its descriptor, and a reference's is L. */
public final class Primitives {
    private static final String LETTERS = "ZBCSIJFDV", WIDENING = "BSIJFD";

    private Primitives() {}

    public static char letter(Class<?> type) { return type.isPrimitive() ? type.letter() : 'L'; }

    static Class<?> named(String name) {
        for (char letter : LETTERS.toCharArray()) if (name.equals(Class.primitive(letter).getName())) return Class.primitive(letter);
        return null;
    }

    /** The type that a value is the box of. */
    public static char letterOf(Object value) {
        return value instanceof Integer ? 'I' : value instanceof Long ? 'J' : value instanceof Boolean ? 'Z'
                : value instanceof Double ? 'D' : value instanceof Character ? 'C' : value instanceof Float ? 'F'
                : value instanceof Byte ? 'B' : value instanceof Short ? 'S' : 'L';
    }

    public static int size(char letter) {
        return letter == 'Z' || letter == 'B' ? 1 : letter == 'C' || letter == 'S' ? 2 : letter == 'I' || letter == 'F' ? 4 : 8;
    }

    /** Null for {@code void}. */
    public static Object box(char letter, long bits) {
        switch (letter) {
            case 'Z': return (bits & 1) != 0;
            case 'B': return (byte) bits;
            case 'C': return (char) bits;
            case 'S': return (short) bits;
            case 'I': return (int) bits;
            case 'J': return bits;
            case 'F': return Float.intBitsToFloat((int) bits);
            case 'D': return Double.longBitsToDouble(bits);
            default: return null;
        }
    }

    public static long bits(Object box) {
        if (box instanceof Boolean value) return value ? 1 : 0;
        if (box instanceof Character value) return value;
        if (box instanceof Float value) return Float.floatToRawIntBits(value);
        return box instanceof Double value ? Double.doubleToRawLongBits(value) : ((Number) box).longValue();
    }

    /** Whether an assignment converts one primitive type to another. */
    public static boolean widens(char from, char to) {
        int rank = WIDENING.indexOf(from == 'C' ? 'I' : from);
        return from == to || rank >= 0 && rank <= WIDENING.indexOf(to);
    }

    /** The value as a box of the type, or null if it is no box that widens to that. */
    public static Object widen(Object value, char to) {
        char from = letterOf(value);
        return from == to ? value : widens(from, to) ? cast(value, to) : null;
    }

    /** As a cast converts a box or a number. A boolean is the lowest bit. */
    public static Object cast(Object value, char to) {
        Number number = value instanceof Boolean || value instanceof Character ? Long.valueOf(bits(value)) : (Number) value;
        if (to == 'F') return number.floatValue();
        if (to == 'D') return number.doubleValue();
        return box(to, to == 'J' ? number.longValue() : number.intValue());
    }

    public static long load(char letter, Object base, long offset) {
        switch (size(letter)) {
            case 1: return VM.getByte(base, offset);
            case 2: return letter == 'C' ? (char) VM.getShort(base, offset) : VM.getShort(base, offset);
            case 4: return VM.getInt(base, offset);
            default: return VM.getLong(base, offset);
        }
    }

    public static void store(char letter, Object base, long offset, long bits) {
        switch (size(letter)) {
            case 1 -> VM.putByte(base, offset, (int) bits);
            case 2 -> VM.putShort(base, offset, (int) bits);
            case 4 -> VM.putInt(base, offset, (int) bits);
            default -> VM.putLong(base, offset, bits);
        }
    }
}
