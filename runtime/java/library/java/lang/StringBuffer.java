package java.lang;

/** A {@code StringBuilder} behind a lock. */
public final class StringBuffer implements java.io.Serializable, Comparable<StringBuffer>, CharSequence, Appendable {
    private static final long serialVersionUID = 3388685877147921107L;

    private transient StringBuilder builder;
    // The serial form, which is filled in only to be written.
    private char[] value;
    private int count;
    private boolean shared;

    public StringBuffer() { builder = new StringBuilder(); }
    public StringBuffer(int capacity) { builder = new StringBuilder(capacity); }
    public StringBuffer(String text) { builder = new StringBuilder(text); }
    public StringBuffer(CharSequence text) { builder = new StringBuilder(text); }

    public synchronized int compareTo(StringBuffer other) { return builder.compareTo(other.builder); }
    public synchronized StringBuffer append(Object value) { builder.append(value); return this; }
    public synchronized StringBuffer append(String text) { builder.append(text); return this; }
    public synchronized StringBuffer append(StringBuffer text) { builder.append(text); return this; }
    public synchronized StringBuffer append(CharSequence text) { builder.append(text); return this; }
    public synchronized StringBuffer append(CharSequence text, int begin, int end) { builder.append(text, begin, end); return this; }
    public synchronized StringBuffer append(char[] text) { builder.append(text); return this; }
    public synchronized StringBuffer append(char[] text, int offset, int count) { builder.append(text, offset, count); return this; }
    public synchronized StringBuffer append(boolean value) { builder.append(value); return this; }
    public synchronized StringBuffer append(char value) { builder.append(value); return this; }
    public synchronized StringBuffer append(int value) { builder.append(value); return this; }
    public synchronized StringBuffer append(long value) { builder.append(value); return this; }
    public synchronized StringBuffer append(float value) { builder.append(value); return this; }
    public synchronized StringBuffer append(double value) { builder.append(value); return this; }
    public synchronized StringBuffer insert(int at, Object value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, String text) { builder.insert(at, text); return this; }
    public synchronized StringBuffer insert(int at, CharSequence text) { builder.insert(at, text); return this; }
    public synchronized StringBuffer insert(int at, char[] text) { builder.insert(at, text); return this; }
    public synchronized StringBuffer insert(int at, char[] text, int offset, int count) { builder.insert(at, text, offset, count); return this; }
    public synchronized StringBuffer insert(int at, boolean value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, char value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, int value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, long value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, float value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, double value) { builder.insert(at, value); return this; }
    public synchronized StringBuffer insert(int at, CharSequence text, int begin, int end) { builder.insert(at, text, begin, end); return this; }
    public synchronized StringBuffer repeat(int c, int times) { builder.repeat(c, times); return this; }
    public synchronized StringBuffer repeat(CharSequence text, int times) { builder.repeat(text, times); return this; }
    public synchronized StringBuffer appendCodePoint(int c) { builder.appendCodePoint(c); return this; }
    public synchronized StringBuffer delete(int begin, int end) { builder.delete(begin, end); return this; }
    public synchronized StringBuffer deleteCharAt(int index) { builder.deleteCharAt(index); return this; }
    public synchronized StringBuffer replace(int begin, int end, String text) { builder.replace(begin, end, text); return this; }
    public synchronized StringBuffer reverse() { builder.reverse(); return this; }
    public synchronized void setLength(int length) { builder.setLength(length); }
    public synchronized void setCharAt(int index, char c) { builder.setCharAt(index, c); }
    public synchronized void ensureCapacity(int capacity) { builder.ensureCapacity(capacity); }
    public synchronized void trimToSize() { builder.trimToSize(); }
    public synchronized void getChars(int begin, int end, char[] target, int at) { builder.getChars(begin, end, target, at); }
    public synchronized int length() { return builder.length(); }
    public synchronized int capacity() { return builder.capacity(); }
    public synchronized char charAt(int index) { return builder.charAt(index); }
    public synchronized int codePointAt(int index) { return builder.codePointAt(index); }
    public synchronized int codePointBefore(int index) { return builder.codePointBefore(index); }
    public synchronized int codePointCount(int begin, int end) { return builder.codePointCount(begin, end); }
    public synchronized int offsetByCodePoints(int index, int offset) { return builder.offsetByCodePoints(index, offset); }
    public synchronized int indexOf(String part) { return builder.indexOf(part); }
    public synchronized int indexOf(String part, int from) { return builder.indexOf(part, from); }
    public synchronized int lastIndexOf(String part) { return builder.lastIndexOf(part); }
    public synchronized int lastIndexOf(String part, int from) { return builder.lastIndexOf(part, from); }
    public synchronized String substring(int begin) { return builder.substring(begin); }
    public synchronized String substring(int begin, int end) { return builder.substring(begin, end); }
    public synchronized CharSequence subSequence(int begin, int end) { return builder.subSequence(begin, end); }
    public synchronized String toString() { return builder.toString(); }

    private synchronized void writeObject(java.io.ObjectOutputStream out) throws java.io.IOException {
        value = java.util.Arrays.copyOf(toString().value, capacity());
        count = length();
        out.defaultWriteObject();
    }

    private void readObject(java.io.ObjectInputStream in) throws java.io.IOException, ClassNotFoundException {
        in.defaultReadObject();
        builder = new StringBuilder(value.length).append(value, 0, count);
    }
}
