package java.nio.charset;

import static java.lang.Utf8.UNKNOWN;
import static java.lang.Utf8.continues;
import static java.lang.Utf8.following;
import static java.lang.Utf8.isPair;
import static java.lang.Utf8.prefix;

import java.io.UnsupportedEncodingException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** The six standard character sets, without encoders. The default is always UTF-8. */
public class Charset implements Comparable<Charset> {
    private final String name;
    /** Of a code unit: 7 or 8 for one byte a character, 16 for UTF-16, and 0 for UTF-8. */
    private final int bits;

    protected Charset(String name, int bits) {
        this.name = name;
        this.bits = bits;
    }

    private static boolean isLegal(String name) {
        if (name == null) throw new IllegalArgumentException("Null charset name");
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            boolean alphanumeric = c >= '0' && c <= '9' || (c | 32) >= 'a' && (c | 32) <= 'z';
            if (!alphanumeric && (i == 0 || "-+:_.".indexOf(c) < 0)) return false;
        }
        return !name.isEmpty();
    }

    private static Charset find(String name) {
        switch (String.valueOf((Object) (isLegal(name) ? Facts.lookUp(Release.CHARSETS, Digits.upper(name)) : null))) {
            case "UTF-8": return StandardCharsets.UTF_8;
            case "US-ASCII": return StandardCharsets.US_ASCII;
            case "ISO-8859-1": return StandardCharsets.ISO_8859_1;
            case "UTF-16": return StandardCharsets.UTF_16;
            case "UTF-16BE": return StandardCharsets.UTF_16BE;
            case "UTF-16LE": return StandardCharsets.UTF_16LE;
            default: return null;
        }
    }

    public static boolean isSupported(String name) {
        if (!isLegal(name)) throw new IllegalCharsetNameException(name);
        return find(name) != null;
    }

    public static Charset forName(String name) {
        if (!isSupported(name)) throw new UnsupportedCharsetException(name);
        return find(name);
    }

    public static Charset named(String name) throws UnsupportedEncodingException {
        if (find(java.util.Objects.requireNonNull(name)) == null) throw new UnsupportedEncodingException(name);
        return find(name);
    }

    public static Charset forName(String name, Charset otherwise) { return find(name) == null ? otherwise : find(name); }
    public static Charset defaultCharset() { return StandardCharsets.UTF_8; }
    public String name() { return name; }
    public String displayName() { return name; }
    public String toString() { return name; }
    public int hashCode() { return name.hashCode(); }
    public int compareTo(Charset other) { return name.compareTo(other.name); }
    public final ByteBuffer encode(String text) { return ByteBuffer.wrap(text.getBytes(this)); }
    public final ByteBuffer encode(CharBuffer text) { return encode(drained(text)); }

    public final CharBuffer decode(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return CharBuffer.wrap(decode(bytes, 0, bytes.length));
    }

    private static String drained(CharBuffer buffer) {
        String text = buffer.toString();
        buffer.position(buffer.limit());
        return text;
    }

    private static boolean isLoneSurrogate(char[] text, int at) {
        return text[at] >> 11 == 0xd800 >> 11 && !isPair(text, at) && !(at > 0 && isPair(text, at - 1));
    }

    public byte[] encode(char[] text) {
        if (bits == 0) return Utf8.encode(text);
        if (bits == 16) return encodeUtf16(text);
        byte[] bytes = new byte[text.length];
        int count = 0;
        for (int i = 0; i < text.length; i += isPair(text, i) ? 2 : 1) {
            bytes[count++] = (byte) (text[i] >> bits == 0 ? text[i] : '?');
        }
        return prefix(bytes, count);
    }

    private byte[] encodeUtf16(char[] text) {
        int mark = this == StandardCharsets.UTF_16 && text.length > 0 ? 1 : 0;
        int high = this == StandardCharsets.UTF_16LE ? 1 : 0;
        byte[] bytes = new byte[2 * (mark + text.length)];
        for (int i = 0; i < mark + text.length; i++) {
            char c = i < mark ? '\ufeff' : isLoneSurrogate(text, i - mark) ? UNKNOWN : text[i - mark];
            bytes[2 * i + high] = (byte) (c >> 8);
            bytes[2 * i + 1 - high] = (byte) c;
        }
        return bytes;
    }

    public char[] decode(byte[] bytes, int at, int end) {
        if (bits == 0) return Utf8.decode(bytes, at, end, false);
        if (bits == 16) return decodeUtf16(bytes, at, end);
        char[] text = new char[end - at];
        for (int i = 0; i < text.length; i++) text[i] = bits == 7 && bytes[at + i] < 0 ? UNKNOWN : (char) (bytes[at + i] & 0xff);
        return text;
    }

    private char unit(byte[] bytes, int at) {
        int high = this == StandardCharsets.UTF_16LE ? 1 : 0;
        return (char) (bytes[at + high] << 8 | bytes[at + 1 - high] & 0xff);
    }

    private char[] decodeUtf16(byte[] bytes, int at, int end) {
        if (this == StandardCharsets.UTF_16 && end - at >= 2) {
            if (unit(bytes, at) == 0xfeff) return StandardCharsets.UTF_16BE.decodeUtf16(bytes, at + 2, end);
            if (unit(bytes, at) == 0xfffe) return StandardCharsets.UTF_16LE.decodeUtf16(bytes, at + 2, end);
        }
        char[] text = new char[(end - at + 1) / 2];
        int count = 0;
        for (int length; at < end; at += Math.abs(length)) {
            length = measureUtf16(bytes, at, end);
            text[count++] = length < 0 ? UNKNOWN : unit(bytes, at);
            if (length == 4) text[count++] = unit(bytes, at + 2);
        }
        return prefix(text, count);
    }

    /** The length of the character that starts there; or, negated, of the malformed bytes that do. */
    public int measure(byte[] bytes, int at, int end) {
        if (bits == 0) return measureUtf8(bytes, at, end);
        if (bits == 16) return measureUtf16(bytes, at, end);
        return bits == 7 && bytes[at] < 0 ? -1 : 1;
    }

    private int measureUtf16(byte[] bytes, int at, int end) {
        if (end - at < 2) return -1;
        char first = unit(bytes, at);
        if (!Character.isSurrogate(first)) return 2;
        if (Character.isLowSurrogate(first)) return -2;
        if (end - at < 4) return at - end;
        return Character.isLowSurrogate(unit(bytes, at + 2)) ? 4 : -4;
    }

    private static int measureUtf8(byte[] bytes, int at, int end) {
        int lead = bytes[at] & 0xff, wanted = 1 + following(lead);
        if (wanted == 1) return lead < 0x80 ? 1 : -1;
        int length = 1;
        while (length < wanted && at + length < end && continues(lead, length, bytes[at + length] & 0xff)) length++;
        boolean surrogate = lead == 0xed && length > 1 && (bytes[at + 1] & 0xff) >= 0xa0;
        return length < wanted || surrogate ? -length : length;
    }

    /** How many of the first {@code count} bytes come before any malformed ones. */
    public int wellFormed(byte[] bytes, int count) {
        int at = 0;
        for (int length; at < count && (length = measure(bytes, at, count)) > 0; ) at += length;
        return at;
    }

    /** Where the first character is that this set cannot encode, or {@code end}. */
    public int encodable(CharSequence text, int at, int end) {
        int largest = bits == 7 || bits == 8 ? (1 << bits) - 1 : Character.MAX_CODE_POINT;
        for (int c; at < end; at += Character.charCount(c)) {
            c = Character.codePointAt(text, at);
            if (c > largest || c >> 11 == 0xd800 >> 11) break;
        }
        return at;
    }

    public static CharacterCodingException unencodable(CharSequence text, int at) {
        int c = Character.codePointAt(text, at);
        return c >> 11 == 0xd800 >> 11 ? new MalformedInputException(1) : new UnmappableCharacterException(Character.charCount(c));
    }

    /** How many of the first {@code count} bytes make whole characters. */
    public int whole(byte[] bytes, int count) {
        if (bits == 16) {
            int at = 0;
            while (at + 2 <= count) {
                int length = unit(bytes, at) >> 10 == 0xd800 >> 10 ? 4 : 2;
                if (at + length > count) break;
                at += length;
            }
            return at;
        }
        if (bits != 0) return count;
        for (int at = count - 1; at >= 0 && at > count - 4; at--) {
            if ((bytes[at] & 0xc0) != 0x80) return at + following(bytes[at] & 0xff) < count ? count : at;
        }
        return count;
    }

    /** What a stream goes on with after it has started with these bytes, which may be a byte-order mark. */
    public Charset after(byte[] start) {
        if (this != StandardCharsets.UTF_16 || start.length < 2) return this;
        return start[0] == -1 && start[1] == -2 ? StandardCharsets.UTF_16LE : StandardCharsets.UTF_16BE;
    }
}
