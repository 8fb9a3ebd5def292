package java.util;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.util.function.Function;

/** Lines, and tokens between white space. */
public final class Scanner implements Iterator<String>, java.io.Closeable {
    private final Reader source;
    private char[] text = new char[1024];
    private int position, end;
    private boolean exhausted, closed;
    private IOException failure;
    /** How far from {@code position} the last token that was looked at ends. */
    private int tokenEnd;

    public Scanner(Readable source) { this.source = (Reader) source; }
    public Scanner(String source) { this(new StringReader(source)); }
    public Scanner(InputStream source) { this(new InputStreamReader(source)); }
    public Scanner(InputStream source, Charset charset) { this(new InputStreamReader(source, charset)); }
    public Scanner(InputStream source, String charset) { this(source, Charset.forName(charset)); }
    public Scanner(File source) throws FileNotFoundException { this(new FileInputStream(source)); }

    /** The character that far ahead, or -1. */
    private int peek(int ahead) {
        if (closed) throw new IllegalStateException("Scanner closed");
        while (position + ahead >= end && !exhausted) {
            if (end == text.length) {
                end -= position;
                text = Arrays.copyOfRange(text, position, position + 2 * end + 1024);
                position = 0;
            }
            int count = -1;
            try {
                count = source.read(text, end, text.length - end);
            } catch (IOException error) {
                failure = error;
            }
            exhausted = count < 0;
            end += Math.max(count, 0);
        }
        return position + ahead < end ? text[position + ahead] : -1;
    }

    private static boolean isSpace(int c) { return c == ' ' || c > 0 && Character.isWhitespace(c); }

    private String token() {
        int start = 0;
        while (isSpace(peek(start))) start++;
        for (tokenEnd = start; peek(tokenEnd) >= 0 && !isSpace(peek(tokenEnd)); ) tokenEnd++;
        return tokenEnd == start ? null : new String(text, position + start, tokenEnd - start);
    }

    private <T> T parsed(Function<String, T> parser) {
        String token = token();
        try {
            return token == null ? null : parser.apply(token);
        } catch (NumberFormatException mismatch) {
            return null;
        }
    }

    private <T> T take(Function<String, T> parser) {
        T value = parsed(parser);
        if (value == null) throw hasNext() ? new InputMismatchException() : new NoSuchElementException();
        position += tokenEnd;
        return value;
    }

    private static Boolean truth(String token) {
        return token.equalsIgnoreCase("true") ? Boolean.TRUE : token.equalsIgnoreCase("false") ? Boolean.FALSE : null;
    }

    public boolean hasNext() { return token() != null; }
    public boolean hasNextInt() { return parsed(Integer::valueOf) != null; }
    public boolean hasNextLong() { return parsed(Long::valueOf) != null; }
    public boolean hasNextFloat() { return parsed(Float::valueOf) != null; }
    public boolean hasNextDouble() { return parsed(Double::valueOf) != null; }
    public boolean hasNextBoolean() { return parsed(Scanner::truth) != null; }
    public boolean hasNextBigInteger() { return parsed(BigInteger::new) != null; }
    public boolean hasNextLine() { return peek(0) >= 0; }

    public String next() { return take(token -> token); }
    public byte nextByte() { return take(Byte::valueOf); }
    public short nextShort() { return take(Short::valueOf); }
    public int nextInt() { return take(Integer::valueOf); }
    public int nextInt(int radix) { return take(token -> Integer.valueOf(token, radix)); }
    public long nextLong() { return take(Long::valueOf); }
    public float nextFloat() { return take(Float::valueOf); }
    public double nextDouble() { return take(Double::valueOf); }
    public boolean nextBoolean() { return take(Scanner::truth); }
    public BigInteger nextBigInteger() { return take(BigInteger::new); }

    public String nextLine() {
        if (!hasNextLine()) throw new NoSuchElementException("No line found");
        int length = 0, c;
        while ((c = peek(length)) >= 0 && c != '\n' && c != '\r') length++;
        int ending = c < 0 ? 0 : c == '\r' && peek(length + 1) == '\n' ? 2 : 1;
        String line = new String(text, position, length);
        position += length + ending;
        return line;
    }

    public Scanner useLocale(Locale locale) { return this; }
    public IOException ioException() { return failure; }

    public void close() {
        closed = true;
        try {
            source.close();
        } catch (IOException error) {
            failure = error;
        }
    }
}
