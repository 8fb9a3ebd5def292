package java.lang;

import java.io.UnsupportedEncodingException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.UnmappableCharacterException;
import java.util.Arrays;
import java.util.Objects;
import sun.nio.cs.ISO_8859_1;
import sun.nio.cs.UTF_8;

/** Whole texts to and from the JDK's character sets. The two commonest need no coder. */
public final class Coding {
    private Coding() {}

    public static Charset named(String name) throws UnsupportedEncodingException {
        try {
            return Charset.forName(Objects.requireNonNull(name));
        } catch (IllegalArgumentException unknown) {
            throw new UnsupportedEncodingException(name);
        }
    }

    private static byte[] contents(ByteBuffer buffer) { return Arrays.copyOf(buffer.array(), buffer.limit()); }

    static byte[] encode(Charset charset, char[] text) {
        if (charset instanceof UTF_8) return Utf8.encode(text);
        try {
            return contents(charset.newEncoder().onMalformedInput(CodingErrorAction.REPLACE)
                    .onUnmappableCharacter(CodingErrorAction.REPLACE).encode(CharBuffer.wrap(text)));
        } catch (CharacterCodingException replaced) {
            throw new AssertionError(replaced);
        }
    }

    static char[] decode(Charset charset, byte[] bytes, int begin, int end) {
        if (charset instanceof UTF_8) return Utf8.decode(bytes, begin, end, false);
        if (charset instanceof ISO_8859_1) return new String(bytes, 0, begin, end - begin).value;
        try {
            CharBuffer text = charset.newDecoder().onMalformedInput(CodingErrorAction.REPLACE)
                    .onUnmappableCharacter(CodingErrorAction.REPLACE).decode(ByteBuffer.wrap(bytes, begin, end - begin));
            return Arrays.copyOf(text.array(), text.limit());
        } catch (CharacterCodingException replaced) {
            throw new AssertionError(replaced);
        }
    }

    /** A text without the replacement character had nothing replaced. */
    public static String decodeStrictly(Charset charset, byte[] bytes) throws CharacterCodingException {
        String text = new String(bytes, charset);
        return text.indexOf(Utf8.UNKNOWN) < 0 ? text : charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    }

    /** As in the JDK, half a surrogate pair is unmappable in the two commonest, and malformed in the others. */
    public static byte[] encodeStrictly(Charset charset, String text) throws CharacterCodingException {
        char[] units = text.value;
        boolean isLatin = charset instanceof ISO_8859_1;
        if (!isLatin && !(charset instanceof UTF_8)) return contents(charset.newEncoder().encode(CharBuffer.wrap(units)));
        for (int i = 0; i < units.length; i++) {
            if (isLatin ? units[i] > 0xff : Character.isSurrogate(units[i]) && !Utf8.isPair(units, i++)) throw new UnmappableCharacterException(1);
        }
        return encode(charset, units);
    }
}
