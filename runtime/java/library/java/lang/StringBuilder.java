package java.lang;

public final class StringBuilder implements java.io.Serializable, Comparable<StringBuilder>, CharSequence, Appendable {
    private static final long serialVersionUID = 4383685877147921099L;

    private transient char[] value;
    private transient int count;
    /** Whether a string has taken the array over, which it does only when it is full. */
    private transient boolean shared;

    public StringBuilder() { this(16); }
    public StringBuilder(int capacity) { value = new char[capacity]; }
    public StringBuilder(CharSequence text) { this(text.toString()); }

    public StringBuilder(String text) {
        this(text.length() + 16);
        append(text);
    }

    private void reserve(int more) {
        if (more > value.length - count) grow(more);
    }

    private void grow(int more) {
        if (count + more < 0) throw new OutOfMemoryError("Required length exceeds implementation limit");
        char[] larger = new char[Math.max(count + more, 2 * value.length + 2)];
        VM.copy(value, 0, larger, 0, count);
        value = larger;
        shared = false;
    }

    /** Comes before any change but an addition at the end. */
    private void own() {
        if (shared) value = value.clone();
        shared = false;
    }

    private RuntimeException badIndex(int index) {
        return new StringIndexOutOfBoundsException(
                Release.FEATURE < 18 ? "index " + index + ", length " + count : VM.outOfBounds(index, count));
    }

    public int length() { return count; }
    public int capacity() { return value.length; }
    public void ensureCapacity(int capacity) { if (capacity > 0) reserve(capacity - count); }
    public void trimToSize() { value = new String(value, 0, count).value; }
    public int compareTo(StringBuilder other) { return toString().compareTo(other.toString()); }

    public String toString() {
        if (count < value.length) return new String(value, 0, count);
        shared = true;
        return new String(value, true);
    }

    public char charAt(int index) {
        if (index < 0 || index >= count) throw badIndex(index);
        return value[index];
    }

    public void setCharAt(int index, char c) {
        if (index < 0 || index >= count) throw badIndex(index);
        own();
        value[index] = c;
    }

    public void setLength(int length) {
        if (length < 0) throw new StringIndexOutOfBoundsException(length);
        own();
        while (count < length) append('\0');
        count = length;
    }

    public StringBuilder append(char c) {
        if (count == value.length) grow(1);
        value[count++] = c;
        return this;
    }

    public StringBuilder append(String text) {
        char[] characters = (text == null ? "null" : text).value;
        reserve(characters.length);
        VM.copy(characters, 0, value, count, characters.length);
        count += characters.length;
        return this;
    }

    public StringBuilder append(char[] characters, int offset, int length) {
        java.util.Objects.checkFromIndexSize(offset, length, characters.length);
        reserve(length);
        VM.copy(characters, offset, value, count, length);
        count += length;
        return this;
    }

    public StringBuilder append(CharSequence text, int begin, int end) {
        if (text == null) text = "null";
        java.util.Objects.checkFromToIndex(begin, end, text.length());
        for (int i = begin; i < end; i++) append(text.charAt(i));
        return this;
    }

    public StringBuilder append(CharSequence text) {
        return text == null || text instanceof String ? append((String) text) : append(text, 0, text.length());
    }

    public StringBuilder append(long number) {
        int length = Digits.decimalLength(number);
        reserve(length);
        Digits.writeDecimal(number, value, count += length);
        return this;
    }

    public StringBuilder append(int number) { return append((long) number); }
    public StringBuilder append(Object object) { return append(String.valueOf(object)); }
    public StringBuilder append(StringBuffer buffer) { return append(String.valueOf(buffer)); }
    public StringBuilder append(char[] characters) { return append(characters, 0, characters.length); }
    public StringBuilder append(boolean truth) { return append(String.valueOf(truth)); }
    public StringBuilder append(float number) { return append(Float.toString(number)); }
    public StringBuilder append(double number) { return append(Double.toString(number)); }
    public StringBuilder appendCodePoint(int c) { return c >>> 16 == 0 ? append((char) c) : append(String.valueOfCodePoint(c)); }
    public StringBuilder repeat(int c, int times) { return append(String.valueOfCodePoint(c).repeat(times)); }
    public StringBuilder repeat(CharSequence text, int times) { return append(String.valueOf(text).repeat(times)); }

    public StringBuilder replace(int begin, int end, String text) {
        end = Math.min(end, count);
        String.checkRange(begin, end, count);
        int growth = text.length() - (end - begin);
        reserve(growth);
        own();
        VM.copy(value, end, value, end + growth, count - end);
        VM.copy(text.value, 0, value, begin, text.length());
        count += growth;
        return this;
    }

    public StringBuilder delete(int begin, int end) { return replace(begin, end, ""); }

    public StringBuilder deleteCharAt(int index) {
        if (index < 0 || index >= count) throw badIndex(index);
        return delete(index, index + 1);
    }

    public StringBuilder insert(int at, String text) {
        if (at < 0 || at > count) throw new StringIndexOutOfBoundsException("offset " + at + ", length " + count);
        return replace(at, at, text == null ? "null" : text);
    }

    public StringBuilder insert(int at, Object object) { return insert(at, String.valueOf(object)); }
    public StringBuilder insert(int at, CharSequence text) { return insert(at, String.valueOf(text)); }
    public StringBuilder insert(int at, CharSequence text, int begin, int end) { return insert(at, String.valueOf(text).substring(begin, end)); }
    public StringBuilder insert(int at, char[] characters) { return insert(at, new String(characters)); }
    public StringBuilder insert(int at, char[] characters, int offset, int length) { return insert(at, new String(characters, offset, length)); }
    public StringBuilder insert(int at, boolean truth) { return insert(at, String.valueOf(truth)); }
    public StringBuilder insert(int at, char c) { return insert(at, String.valueOf(c)); }
    public StringBuilder insert(int at, int number) { return insert(at, String.valueOf(number)); }
    public StringBuilder insert(int at, long number) { return insert(at, String.valueOf(number)); }
    public StringBuilder insert(int at, float number) { return insert(at, String.valueOf(number)); }
    public StringBuilder insert(int at, double number) { return insert(at, String.valueOf(number)); }

    private void swap(int i, int k) {
        char c = value[i];
        value[i] = value[k];
        value[k] = c;
    }

    public StringBuilder reverse() {
        own();
        for (int i = 0, k = count - 1; i < k; i++, k--) swap(i, k);
        for (int i = 0; i < count - 1; i++) {
            if (Character.isSurrogatePair(value[i + 1], value[i])) swap(i, ++i);
        }
        return this;
    }

    public String substring(int begin, int end) {
        String.checkRange(begin, end, count);
        return new String(value, begin, end - begin);
    }

    public int offsetByCodePoints(int index, int offset) { return Character.offsetByCodePoints(this, index, offset); }
    public String substring(int begin) { return substring(begin, count); }
    public CharSequence subSequence(int begin, int end) { return substring(begin, end); }
    public void getChars(int begin, int end, char[] target, int at) { substring(begin, end).getChars(0, end - begin, target, at); }
    public int indexOf(String part) { return indexOf(part, 0); }
    public int indexOf(String part, int from) { return String.indexOf(value, count, part.value, from); }
    public int lastIndexOf(String part) { return toString().lastIndexOf(part); }
    public int lastIndexOf(String part, int from) { return toString().lastIndexOf(part, from); }
    public int codePointAt(int index) { return Character.codePointAt(this, index); }
    public int codePointBefore(int index) { return Character.codePointBefore(this, index); }
    public int codePointCount(int begin, int end) { return Character.codePointCount(this, begin, end); }

    private void writeObject(java.io.ObjectOutputStream out) throws java.io.IOException {
        out.defaultWriteObject();
        out.writeInt(count);
        out.writeObject(java.util.Arrays.copyOf(toString().value, value.length));
    }

    private void readObject(java.io.ObjectInputStream in) throws java.io.IOException, ClassNotFoundException {
        in.defaultReadObject();
        int length = in.readInt();
        value = ((char[]) in.readObject()).clone();
        String.checkSpan(0, length, value.length);
        count = length;
    }
}
