package java.lang.invoke;

/**
 * An instance field, or the elements of an array.
 *
 * <p>The compiler turns each access into a call of a method here, by the table in handles.py. A number comes as its
 * bits, with its kind: {@code F}, {@code D}, or {@code J} for all the others.
 */
public final class VarHandle {
    private static final int ELEMENTS = -1, ARRAY_LENGTH = 8, ARRAY_DATA = 16;

    private final Class<?> holder, type;
    private final int offset, size;
    private final char letter, kind;

    private VarHandle(Class<?> holder, Class<?> type, int offset) {
        this.holder = holder;
        this.type = type;
        this.offset = offset;
        letter = type.isPrimitive() ? type.descriptorString().charAt(0) : 'L';
        kind = "LFD".indexOf(letter) >= 0 ? letter : 'J';
        size = 1 << "ZBCSIFJD".indexOf(letter == 'L' ? 'J' : letter) / 2;
    }

    /** Null if there is no such field. */
    public static VarHandle ofField(Class<?> holder, String name, Class<?> type) {
        for (Class<?> owner = holder; owner != null; owner = owner.getSuperclass()) {
            int offset = VM.fieldOffset(owner, name.hashCode());
            if (offset >= 0) return new VarHandle(holder, type, offset);
        }
        return null;
    }

    static VarHandle ofElements(Class<?> array) {
        if (!array.isArray()) throw new IllegalArgumentException("not an array: " + array);
        return new VarHandle(array, array.getComponentType(), ELEMENTS);
    }

    public Class<?> varType() { return type; }
    public VarHandle withInvokeExactBehavior() { return this; }
    public VarHandle withInvokeBehavior() { return this; }

    // The processor keeps the weaker orders itself, and the compiler moves nothing across a native call.
    public static void fullFence() { VM.fence(); }
    public static void acquireFence() { VM.getInt(VarHandle.class, 0); }
    public static void releaseFence() { acquireFence(); }
    public static void loadLoadFence() { acquireFence(); }
    public static void storeStoreFence() { acquireFence(); }

    private long locate(Object object, int index, char given) {
        if (object.getClass() != holder) holder.cast(object);
        if (given != kind) throw new UnsupportedOperationException("A variable handle converts no value to " + type);
        if (offset != ELEMENTS) return offset;
        int length = VM.getInt(object, ARRAY_LENGTH);
        if (index < 0 || index >= length) throw new ArrayIndexOutOfBoundsException(VM.outOfBounds(index, length));
        return ARRAY_DATA + (long) index * size;
    }

    private Object fitted(Object object, Object value) {
        if (value == null || value.getClass() == type && offset != ELEMENTS) return value;
        if (offset != ELEMENTS || object.getClass().getComponentType().isInstance(type.cast(value))) return type.cast(value);
        throw new ArrayStoreException();
    }

    public Object load(Object object, int index) {
        return kind == 'L' ? VM.getReference(object, locate(object, index, 'L')) : box(load(object, index, kind));
    }

    public void store(Object object, int index, Object value) {
        VM.putReference(object, locate(object, index, 'L'), fitted(object, value));
    }

    public Object exchange(Object object, int index, Object from, Object to) {
        return VM.exchangeReference(object, locate(object, index, 'L'), from, fitted(object, to));
    }

    public boolean replace(Object object, int index, Object from, Object to) { return exchange(object, index, from, to) == from; }

    public Object swap(Object object, int index, Object value) {
        Object old;
        do old = load(object, index); while (!replace(object, index, old, value));
        return old;
    }

    private long widened(int bits) { return letter == 'C' ? (char) bits : bits; }

    public long load(Object object, int index, char given) {
        long at = locate(object, index, given);
        if (size == 8) return VM.getLong(object, at);
        return widened(size == 4 ? VM.getInt(object, at) : size == 2 ? VM.getShort(object, at) : VM.getByte(object, at));
    }

    public void store(Object object, int index, char given, long bits) {
        long at = locate(object, index, given);
        if (size == 8) VM.putLong(object, at, bits);
        else if (size == 4) VM.putInt(object, at, (int) bits);
        else if (size == 2) VM.putShort(object, at, (int) bits);
        else VM.putByte(object, at, (int) bits);
    }

    public long exchange(Object object, int index, char given, long from, long to) {
        long at = locate(object, index, given);
        if (size == 8) return VM.exchangeLong(object, at, from, to);
        if (size == 4) return VM.exchangeInt(object, at, (int) from, (int) to);
        return widened(size == 2 ? VM.exchangeShort(object, at, (int) from, (int) to) : VM.exchangeByte(object, at, (int) from, (int) to));
    }

    public boolean replace(Object object, int index, char given, long from, long to) {
        return exchange(object, index, given, from, to) == from;
    }

    public long swap(Object object, int index, char given, long bits) { return update(object, index, given, '=', bits); }
    public long add(Object object, int index, char given, long bits) { return update(object, index, given, '+', bits); }
    public long and(Object object, int index, char given, long bits) { return update(object, index, given, '&', bits); }
    public long or(Object object, int index, char given, long bits) { return update(object, index, given, '|', bits); }
    public long xor(Object object, int index, char given, long bits) { return update(object, index, given, '^', bits); }

    private long update(Object object, int index, char given, char operator, long bits) {
        long old;
        do old = load(object, index, given); while (!replace(object, index, given, old, combined(old, operator, bits)));
        return old;
    }

    private long combined(long old, char operator, long bits) {
        switch (operator) {
            case '=': return bits;
            case '&': return old & bits;
            case '|': return old | bits;
            case '^': return old ^ bits;
        }
        if (kind == 'D') return Double.doubleToRawLongBits(Double.longBitsToDouble(old) + Double.longBitsToDouble(bits));
        if (kind == 'F') return Float.floatToRawIntBits(Float.intBitsToFloat((int) old) + Float.intBitsToFloat((int) bits));
        return old + bits;
    }

    public Object box(long bits) {
        switch (letter) {
            case 'Z': return bits != 0;
            case 'B': return (byte) bits;
            case 'C': return (char) bits;
            case 'S': return (short) bits;
            case 'I': return (int) bits;
            case 'F': return Float.intBitsToFloat((int) bits);
            case 'D': return Double.longBitsToDouble(bits);
            default: return bits;
        }
    }
}
