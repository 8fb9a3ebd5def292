package java.lang;

import java.io.UnsupportedEncodingException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Whole texts to and from our own character sets. */
public final class Coding {
    private Coding() {}

    public static Charset named(String name) throws UnsupportedEncodingException { return Charset.named(name); }
    static byte[] encode(Charset charset, char[] text) { return charset.encode(text); }
    static char[] decode(Charset charset, byte[] bytes, int begin, int end) { return charset.decode(bytes, begin, end); }

    /** Here only the JDK's classes that have made the bytes themselves ask for this. */
    public static String decodeStrictly(Charset charset, byte[] bytes) throws CharacterCodingException { return new String(bytes, charset); }

    public static byte[] encodeStrictly(Charset charset, String text) throws CharacterCodingException {
        int valid = charset.encodable(text, 0, text.length());
        if (valid < text.length()) throw Charset.unencodable(text, valid);
        return text.getBytes(charset);
    }
}
