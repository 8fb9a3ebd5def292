package jdk.internal.access;

/** What the JDK's other packages ask of its own {@code java.lang}. */
public interface JavaLangAccess extends ClassAccess {
    default <E extends Enum<E>> E[] getEnumConstantsShared(Class<E> type) { return type.getEnumConstants(); }

    default String join(String prefix, String suffix, String delimiter, String[] parts, int count) {
        StringBuilder text = new StringBuilder(prefix);
        for (int i = 0; i < count; i++) text.append(i == 0 ? "" : delimiter).append(parts[i]);
        return text.append(suffix).toString();
    }

    default String newStringNoRepl(byte[] bytes, java.nio.charset.Charset charset) { return new String(bytes, charset); }
    default String uncheckedNewStringNoRepl(byte[] bytes, java.nio.charset.Charset charset) { return new String(bytes, charset); }

    default int countNonZeroAscii(String text) {
        int count = 0;
        while (count < text.length() && text.charAt(count) > 0 && text.charAt(count) < 0x80) count++;
        return count;
    }

    default int uncheckedCountPositives(byte[] bytes, int offset, int length) {
        int count = 0;
        while (count < length && bytes[offset + count] >= 0) count++;
        return count;
    }

    default void uncheckedInflateBytesToChars(byte[] bytes, int from, char[] text, int to, int count) {
        for (int i = 0; i < count; i++) text[to + i] = (char) (bytes[from + i] & 0xff);
    }

    // The JDK mentions these on paths that are never taken here.
    default char uncheckedGetUTF16Char(byte[] bytes, int index) { throw new InternalError(); }
    default void uncheckedPutCharUTF16(byte[] bytes, int index, int c) { throw new InternalError(); }
    default void parkVirtualThread() { throw new InternalError(); }
    default void parkVirtualThread(long nanoseconds) { throw new InternalError(); }
    default void unparkVirtualThread(Thread thread) { throw new InternalError(); }
}
