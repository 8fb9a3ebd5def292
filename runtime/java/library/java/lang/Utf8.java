package java.lang;

/** The default character set, without the buffers and coders that the others take. */
public final class Utf8 {
    public static final char UNKNOWN = '\ufffd';

    private Utf8() {}

    public static boolean isPair(char[] text, int at) {
        return text[at] >> 10 == 0xd800 >> 10 && at + 1 < text.length && text[at + 1] >> 10 == 0xdc00 >> 10;
    }

    public static byte[] prefix(byte[] bytes, int count) {
        if (count == bytes.length) return bytes;
        byte[] result = new byte[count];
        System.arraycopy(bytes, 0, result, 0, count);
        return result;
    }

    public static char[] prefix(char[] text, int count) {
        if (count == text.length) return text;
        char[] result = new char[count];
        System.arraycopy(text, 0, result, 0, count);
        return result;
    }

    public static byte[] encode(char[] text) {
        byte[] bytes = new byte[text.length];
        int count = 0;
        for (; count < text.length && text[count] < 0x80; count++) bytes[count] = (byte) text[count];
        return count == text.length ? bytes : encodeBeyondAscii(text);
    }

    private static byte[] encodeBeyondAscii(char[] text) {
        int most = text.length, count = 0;
        for (char c : text) if (c >= 0x80) most += 2;
        byte[] bytes = new byte[most];
        for (int i = 0; i < text.length; i++) {
            int c = text[i];
            if (c >> 11 == 0xd800 >> 11) c = isPair(text, i) ? (c - 0xd7c0 << 10) + text[++i] - 0xdc00 : '?';
            int following = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
            bytes[count++] = (byte) (following == 0 ? c : 0xff80 >> following | c >> 6 * following);
            while (following-- > 0) bytes[count++] = (byte) (0x80 | c >> 6 * following & 0x3f);
        }
        return prefix(bytes, count);
    }

    public static int following(int lead) { return lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3; }

    /** With {@code surrogates}, it takes them one by one, as the names in class files have them. */
    public static char[] decode(byte[] bytes, int at, int end, boolean surrogates) {
        char[] text = new char[end - at];
        int count = 0;
        for (; count < text.length && bytes[at + count] >= 0; count++) text[count] = (char) bytes[at + count];
        for (at += count; at < end; ) {
            int lead = bytes[at++] & 0xff, left = following(lead);
            int c = lead < 0x80 ? lead : left == 0 ? UNKNOWN : lead & 0x3f >> left;
            for (int distance = 1; left > 0 && at < end && continues(lead, distance++, bytes[at] & 0xff); left--) {
                c = c << 6 | bytes[at++] & 0x3f;
            }
            if (left > 0 || !surrogates && c >> 11 == 0xd800 >> 11) c = UNKNOWN;
            if (c > 0xffff) text[count++] = (char) (0xd7c0 + (c >> 10));
            text[count++] = (char) (c > 0xffff ? 0xdc00 + (c & 0x3ff) : c);
        }
        return prefix(text, count);
    }

    /** Whether a byte may come that far after the lead. The second rules out long forms, and what is beyond Unicode. */
    public static boolean continues(int lead, int distance, int next) {
        if (distance > 1) return next >> 6 == 2;
        return next >= (lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80) && next <= (lead == 0xf4 ? 0x8f : 0xbf);
    }
}
