package java.lang.invoke;

import java.util.List;

/**
 * A field, or the elements of an array.
 *
 * <p>The compiler turns each access into a call of a method here, by the table in handles.py. A number comes as its
 * bits, with its kind: {@code F}, {@code D}, or {@code J} for all the others. The program's own accesses first ask
 * whether the handle {@code takes} their types, and go through {@code access} if not.
 */
public class VarHandle {
    public enum AccessMode {
        GET, SET, GET_VOLATILE, SET_VOLATILE, GET_ACQUIRE, SET_RELEASE, GET_OPAQUE, SET_OPAQUE, COMPARE_AND_SET,
        COMPARE_AND_EXCHANGE, COMPARE_AND_EXCHANGE_ACQUIRE, COMPARE_AND_EXCHANGE_RELEASE, WEAK_COMPARE_AND_SET_PLAIN,
        WEAK_COMPARE_AND_SET, WEAK_COMPARE_AND_SET_ACQUIRE, WEAK_COMPARE_AND_SET_RELEASE, GET_AND_SET,
        GET_AND_SET_ACQUIRE, GET_AND_SET_RELEASE, GET_AND_ADD, GET_AND_ADD_ACQUIRE, GET_AND_ADD_RELEASE,
        GET_AND_BITWISE_OR, GET_AND_BITWISE_OR_RELEASE, GET_AND_BITWISE_OR_ACQUIRE, GET_AND_BITWISE_AND,
        GET_AND_BITWISE_AND_RELEASE, GET_AND_BITWISE_AND_ACQUIRE, GET_AND_BITWISE_XOR, GET_AND_BITWISE_XOR_RELEASE,
        GET_AND_BITWISE_XOR_ACQUIRE;

        public String methodName() {
            StringBuilder name = new StringBuilder();
            char last = 0;
            for (char c : name().toCharArray()) {
                if (c != '_') name.append(last == '_' ? c : (char) (c - 'A' + 'a'));
                last = c;
            }
            return name.toString();
        }

        public static AccessMode valueFromMethodName(String name) {
            for (AccessMode mode : values()) if (name.equals(mode.methodName())) return mode;
            throw new IllegalArgumentException("No AccessMode value for method name " + name);
        }
    }

    /** What an access may need of a handle. Each level has those before it; handles.py has the same numbers. */
    static final int READS = 0, WRITES = 1, SWAPS = 2, ADDS = 3, COMBINES_BITS = 4;
    static final int ELEMENTS = -1;

    /** The holder is null for a static field, whose offset is its address. */
    final Class<?> holder, type;
    final int offset, size, level;
    final char letter, kind;
    /** How many arguments say where, and then the letter; 0 if calls must have exactly its types. */
    private final int shape;
    private Accesses accesses;

    VarHandle(Class<?> holder, Class<?> type, int offset, int mostLevel, boolean isExact) {
        this.holder = holder;
        this.type = type;
        this.offset = offset;
        letter = Primitives.letter(type);
        kind = letter == 'L' || letter == 'F' || letter == 'D' ? letter : 'J';
        size = Primitives.size(letter);
        level = Math.min(mostLevel, kind == 'L' ? SWAPS : kind == 'J' ? COMBINES_BITS : ADDS);
        shape = isExact ? 0 : (holder == null ? 0 : offset == ELEMENTS ? 2 : 1) << 8 | letter;
    }

    static VarHandle of(Class<?> holder, Class<?> type, int offset, boolean isFinal) {
        return new VarHandle(holder, type, offset, isFinal ? READS : COMBINES_BITS, false);
    }

    /** For the library's own instance fields, whose type it takes on trust. Null if there is no such field. */
    public static VarHandle ofField(Class<?> holder, String name, Class<?> type) {
        for (Class<?> owner = holder; owner != null; owner = owner.getSuperclass()) {
            int offset = VM.fieldOffset(owner, name.hashCode());
            if (offset >= 0) return of(holder, type, offset, false);
        }
        return null;
    }

    static VarHandle ofElements(Class<?> array) { return of(array, Combinators.elementOf(array), ELEMENTS, false); }

    VarHandle copy(boolean isExact) { return new VarHandle(holder, type, offset, level, isExact); }

    public Class<?> varType() { return type; }
    public List<Class<?>> coordinateTypes() { return holder == null ? List.of() : offset == ELEMENTS ? List.of(holder, int.class) : List.of(holder); }
    public boolean hasInvokeExactBehavior() { return shape == 0; }
    public VarHandle withInvokeExactBehavior() { return shape == 0 ? this : copy(true); }
    public VarHandle withInvokeBehavior() { return shape == 0 ? copy(false) : this; }

    public final String toString() {
        String coordinates = holder == null ? "" : offset == ELEMENTS ? holder + ", int" : holder.toString();
        return "VarHandle[varType=" + type.getName() + ", coord=[" + coordinates + "]]";
    }

    private Accesses accesses() { return accesses != null ? accesses : (accesses = new Accesses(this)); }

    public final MethodType accessModeType(AccessMode mode) { return toMethodHandle(mode).type; }
    public final boolean isAccessModeSupported(AccessMode mode) { return accesses().supports(mode.methodName()); }
    public MethodHandle toMethodHandle(AccessMode mode) { return accesses().handle(mode.methodName()); }

    /** A boolean has bits, but no sum. */
    final boolean allows(int needed) { return needed <= level && (needed != ADDS || letter != 'Z'); }

    public final boolean takes(int siteShape, int needed) { return siteShape == shape && allows(needed); }

    public final Object access(String mode, MethodType site, Object[] arguments) throws Throwable {
        MethodHandle handle = accesses().handle(mode);
        return shape == 0 ? handle.callExact(site, arguments) : handle.callAdapted(site, arguments);
    }

    // The processor keeps the weaker orders itself, and the compiler moves nothing across a native call.
    public static void fullFence() { VM.fence(); }
    public static void acquireFence() { VM.getInt(VarHandle.class, 0); }
    public static void releaseFence() { acquireFence(); }
    public static void loadLoadFence() { acquireFence(); }
    public static void storeStoreFence() { acquireFence(); }

    private long locate(Object object, int index, char given) {
        if (holder != null && object.getClass() != holder) holder.cast(object);
        if (given != kind) throw new UnsupportedOperationException("A variable handle converts no value to " + type);
        if (offset != ELEMENTS) return offset;
        int length = VM.getInt(object, Members.ARRAY_LENGTH);
        if (index < 0 || index >= length) throw new ArrayIndexOutOfBoundsException(VM.outOfBounds(index, length));
        return Members.ARRAY_DATA + (long) index * size;
    }

    private Object fitted(Object object, Object value) {
        if (value == null || value.getClass() == type && offset != ELEMENTS) return value;
        if (offset != ELEMENTS || object.getClass().getComponentType().isInstance(type.cast(value))) return type.cast(value);
        throw new ArrayStoreException();
    }

    public final Object load(Object object, int index) {
        return kind == 'L' ? VM.getReference(object, locate(object, index, 'L')) : box(load(object, index, kind));
    }

    public final void store(Object object, int index, Object value) {
        VM.putReference(object, locate(object, index, 'L'), fitted(object, value));
    }

    public final Object exchange(Object object, int index, Object from, Object to) {
        return VM.exchangeReference(object, locate(object, index, 'L'), from, fitted(object, to));
    }

    public final boolean replace(Object object, int index, Object from, Object to) { return exchange(object, index, from, to) == from; }

    public final Object swap(Object object, int index, Object value) {
        Object old;
        do old = load(object, index); while (!replace(object, index, old, value));
        return old;
    }

    public long load(Object object, int index, char given) { return Primitives.load(letter, object, locate(object, index, given)); }

    public void store(Object object, int index, char given, long bits) { Primitives.store(letter, object, locate(object, index, given), bits); }

    public long exchange(Object object, int index, char given, long from, long to) { return exchangeAt(object, locate(object, index, given), from, to); }

    final long exchangeAt(Object base, long at, long from, long to) {
        if (size == 8) return VM.exchangeLong(base, at, from, to);
        if (size == 4) return VM.exchangeInt(base, at, (int) from, (int) to);
        int old = size == 2 ? VM.exchangeShort(base, at, (int) from, (int) to) : VM.exchangeByte(base, at, (int) from, (int) to);
        return letter == 'C' ? (char) old : old;
    }

    public final boolean replace(Object object, int index, char given, long from, long to) {
        return exchange(object, index, given, from, to) == from;
    }

    public final long swap(Object object, int index, char given, long bits) { return update(object, index, given, '=', bits); }
    public final long add(Object object, int index, char given, long bits) { return update(object, index, given, '+', bits); }
    public final long and(Object object, int index, char given, long bits) { return update(object, index, given, '&', bits); }
    public final long or(Object object, int index, char given, long bits) { return update(object, index, given, '|', bits); }
    public final long xor(Object object, int index, char given, long bits) { return update(object, index, given, '^', bits); }

    final long update(Object object, int index, char given, char operator, long bits) {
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

    public final Object box(long bits) { return Primitives.box(letter, bits); }
}
