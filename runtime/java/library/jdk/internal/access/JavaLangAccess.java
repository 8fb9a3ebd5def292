package jdk.internal.access;

import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** What the JDK's other packages ask of its own {@code java.lang}. */
public interface JavaLangAccess extends ClassAccess {
    default <E extends Enum<E>> E[] getEnumConstantsShared(Class<E> type) { return type.getEnumConstants(); }

    default String join(String prefix, String suffix, String delimiter, String[] parts, int count) {
        StringBuilder text = new StringBuilder(prefix);
        for (int i = 0; i < count; i++) text.append(i == 0 ? "" : delimiter).append(parts[i]);
        return text.append(suffix).toString();
    }

    default String concat(String prefix, Object value, String suffix) { return prefix + value + suffix; }
    default void setCause(Throwable exception, Throwable cause) { Throwable.setCause(exception, cause); }
    default void registerShutdownHook(int slot, boolean evenIfLate, Runnable hook) { Runtime.addLastHook(slot, hook); }
    default void blockedOn(sun.nio.ch.Interruptible operation) { Thread.blockedOn(operation); }
    default Thread currentCarrierThread() { return Thread.currentThread(); }
    default Thread[] getAllThreads() { return Thread.getAllThreads(); }
    default void parkVirtualThread() { VM.park(0); }
    default void parkVirtualThread(long nanoseconds) { if (nanoseconds > 0) VM.park(nanoseconds); }
    default void unparkVirtualThread(Thread thread) { VM.unpark(thread); }
    default void invalidatePackageAccessCache() {}
    default java.io.PrintStream initialSystemErr() { return System.err; }

    default String newStringNoRepl(byte[] bytes, Charset charset) throws CharacterCodingException { return Coding.decodeStrictly(charset, bytes); }
    default byte[] getBytesNoRepl(String text, Charset charset) throws CharacterCodingException { return Coding.encodeStrictly(charset, text); }

    default String newStringUTF8NoRepl(byte[] bytes, int offset, int length) {
        try {
            return newStringNoRepl(java.util.Arrays.copyOfRange(bytes, offset, offset + length), StandardCharsets.UTF_8);
        } catch (CharacterCodingException fault) {
            throw new IllegalArgumentException("malformed input", fault);
        }
    }

    default byte[] getBytesUTF8NoRepl(String text) {
        try {
            return getBytesNoRepl(text, StandardCharsets.UTF_8);
        } catch (CharacterCodingException fault) {
            throw new IllegalArgumentException("malformed input", fault);
        }
    }

    default int decodeASCII(byte[] bytes, int from, char[] text, int to, int most) {
        int count = 0;
        for (; count < most && bytes[from + count] >= 0; count++) text[to + count] = (char) bytes[from + count];
        return count;
    }

    default int encodeASCII(char[] text, int from, byte[] bytes, int to, int most) {
        int count = 0;
        for (; count < most && text[from + count] < 0x80; count++) bytes[to + count] = (byte) text[from + count];
        return count;
    }

    default int countNonZeroAscii(String text) {
        int count = 0;
        while (count < text.length() && text.charAt(count) > 0 && text.charAt(count) < 0x80) count++;
        return count;
    }

    default int countPositives(byte[] bytes, int offset, int length) {
        int count = 0;
        while (count < length && bytes[offset + count] >= 0) count++;
        return count;
    }

    default void inflateBytesToChars(byte[] bytes, int from, char[] text, int to, int count) {
        for (int i = 0; i < count; i++) text[to + i] = (char) (bytes[from + i] & 0xff);
    }

    // Their names from JDK 25 on.
    default String uncheckedNewStringNoRepl(byte[] bytes, Charset charset) throws CharacterCodingException { return newStringNoRepl(bytes, charset); }
    default byte[] uncheckedGetBytesNoRepl(String text, Charset charset) throws CharacterCodingException { return getBytesNoRepl(text, charset); }
    default int uncheckedDecodeASCII(byte[] bytes, int from, char[] text, int to, int most) { return decodeASCII(bytes, from, text, to, most); }
    default int uncheckedEncodeASCII(char[] text, int from, byte[] bytes, int to, int most) { return encodeASCII(text, from, bytes, to, most); }
    default int uncheckedCountPositives(byte[] bytes, int offset, int length) { return countPositives(bytes, offset, length); }
    default void uncheckedInflateBytesToChars(byte[] bytes, int from, char[] text, int to, int count) { inflateBytesToChars(bytes, from, text, to, count); }

    // The JDK mentions these on paths that are never taken here.
    default char uncheckedGetUTF16Char(byte[] bytes, int index) { throw new InternalError(); }
    default void uncheckedPutCharUTF16(byte[] bytes, int index, int c) { throw new InternalError(); }
}
