package java.lang.invoke;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;

/** The bytes of an array or a buffer, as numbers at any index. */
final class ByteView extends VarHandle {
    private final boolean isReversed;
    /** For a view of buffers: where one keeps its array, if it has one, and the offset of its start from that. */
    private final int arrayField, addressField;

    private ByteView(Class<?> holder, Class<?> type, boolean isReversed, boolean isExact) {
        super(holder, type, ELEMENTS, level(holder, type), isExact);
        this.isReversed = isReversed;
        arrayField = holder == byte[].class ? 0 : VM.fieldOffset(ByteBuffer.class, "hb".hashCode());
        addressField = holder == byte[].class ? 0 : VM.fieldOffset(Buffer.class, "address".hashCode());
    }

    private static int level(Class<?> holder, Class<?> type) {
        if (type == short.class || type == char.class || holder == byte[].class && Release.FEATURE >= 23) return WRITES;
        return type == float.class || type == double.class ? SWAPS : COMBINES_BITS;
    }

    static VarHandle over(Class<?> holder, Class<?> array, ByteOrder order) {
        Class<?> type = Combinators.elementOf(array);
        if (!type.isPrimitive() || type == byte.class || type == boolean.class) throw new UnsupportedOperationException();
        return new ByteView(holder, type, order.equals(ByteOrder.BIG_ENDIAN), false);
    }

    VarHandle copy(boolean isExact) { return new ByteView(holder, type, isReversed, isExact); }

    private Object base(Object object) { return arrayField == 0 ? (byte[]) object : VM.getReference((ByteBuffer) object, arrayField); }

    private long locate(Object object, int index, boolean isWriting) {
        if (arrayField == 0) {
            int count = ((byte[]) object).length - size + 1;
            if (index >= 0 && index < count) return Members.ARRAY_DATA + (long) index;
            throw new ArrayIndexOutOfBoundsException(VM.outOfBounds(index, count));
        }
        ByteBuffer buffer = (ByteBuffer) object;
        if (isWriting && buffer.isReadOnly()) throw new ReadOnlyBufferException();
        return java.util.Objects.checkIndex(index, buffer.limit() - size + 1) + VM.getLong(buffer, addressField);
    }

    private long ordered(long bits) {
        if (!isReversed) return bits;
        long reversed = Long.reverseBytes(bits) >> 64 - 8 * size;
        return letter == 'C' ? (char) reversed : reversed;
    }

    public long load(Object object, int index, char given) {
        long at = locate(object, index, false);
        return ordered(Primitives.load(letter, base(object), at));
    }

    public void store(Object object, int index, char given, long bits) {
        long at = locate(object, index, true);
        Primitives.store(letter, base(object), at, ordered(bits));
    }

    public long exchange(Object object, int index, char given, long from, long to) {
        long at = locate(object, index, true);
        if (at % size != 0) throw new IllegalStateException("Misaligned access at index: " + index);
        return ordered(exchangeAt(base(object), at, ordered(from), ordered(to)));
    }
}
