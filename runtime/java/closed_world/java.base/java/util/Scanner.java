package java.util;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lines, and tokens between white space or delimiters. */
public final class Scanner implements Iterator<String>, java.io.Closeable {
    private final Readable source;
    private char[] text = new char[1024];
    private int position, end;
    private boolean exhausted, closed;
    private IOException failure;
    /** Null for the default, so that a program that reads only integers needs no locale. */
    private Locale locale;
    /** How far from {@code position} the last token that was looked at starts and ends. */
    private int tokenStart, tokenEnd;
    /** Set with a delimiter, so that other programs need no regular expressions. */
    private Supplier<String> delimited;

    public Scanner(Readable source) { this.source = Objects.requireNonNull(source, "source"); }
    public Scanner(String source) { this(new StringReader(source)); }
    public Scanner(InputStream source) { this(new InputStreamReader(source)); }
    public Scanner(InputStream source, Charset charset) { this(new InputStreamReader(source, charset)); }
    public Scanner(InputStream source, String charset) { this(source, Charset.forName(charset)); }
    public Scanner(File source) throws FileNotFoundException { this(source, "UTF-8"); }
    public Scanner(Path source) throws IOException { this(Files.newInputStream(source)); }

    /** As in the JDK, the input ends at malformed bytes, with an {@code ioException}. */
    public Scanner(File source, String charset) throws FileNotFoundException {
        this(new InputStreamReader(new FileInputStream(source), Charset.forName(charset), true));
    }

    private int read() throws IOException {
        if (source instanceof Reader reader) return reader.read(text, end, text.length - end);
        throw new UnsupportedOperationException("A Scanner reads no Readable but a Reader");
    }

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
                count = read();
            } catch (IOException error) {
                failure = error;
            }
            exhausted = count < 0;
            end += Math.max(count, 0);
        }
        return position + ahead < end ? text[position + ahead] : -1;
    }

    private static boolean isSpace(int c) { return c == ' ' || c > 0 && Character.isWhitespace(c); }

    /** Matches from that far ahead, having read as much as could change the outcome; null if it fails. */
    private Matcher search(Pattern pattern, int ahead, boolean anchored) {
        while (true) {
            Matcher matcher = pattern.matcher(new Unread()).region(ahead, end - position);
            boolean found = anchored ? matcher.lookingAt() : matcher.find();
            if (!matcher.hitEnd() || peek(end - position) < 0) return found ? matcher : null;
        }
    }

    private final class Unread implements CharSequence {
        public int length() { return end - position; }
        public char charAt(int index) { return text[position + index]; }
        public CharSequence subSequence(int from, int to) { return new String(text, position + from, to - from); }
    }

    private String tokenBefore(Pattern delimiter) {
        Matcher leading = search(delimiter, 0, true);
        int start = tokenStart = leading == null ? 0 : leading.end();
        if (peek(start) < 0) return null;
        Matcher trailing = search(delimiter, start, false);
        if (trailing != null && trailing.end() == start) trailing = search(delimiter, start + 1, false);
        tokenEnd = trailing == null ? end - position : trailing.start();
        return new String(text, position + start, tokenEnd - start);
    }

    public Scanner useDelimiter(String pattern) { return useDelimiter(Pattern.compile(pattern)); }

    public Scanner useDelimiter(Pattern pattern) {
        delimited = () -> tokenBefore(pattern);
        return this;
    }

    public Scanner skip(String pattern) {
        Matcher skipped = search(Pattern.compile(pattern), 0, true);
        if (skipped == null) throw new NoSuchElementException();
        position += skipped.end();
        return this;
    }

    private String token() {
        if (delimited != null) return delimited.get();
        int start = 0;
        while (isSpace(peek(start))) start++;
        for (tokenEnd = tokenStart = start; peek(tokenEnd) >= 0 && !isSpace(peek(tokenEnd)); ) tokenEnd++;
        return tokenEnd == start ? null : new String(text, position + start, tokenEnd - start);
    }

    /** {@code grammar} gives the text to parse, or null for a token of another kind. */
    private <T> boolean has(UnaryOperator<String> grammar, Function<String, T> parser) {
        String token = token(), text = token == null ? null : grammar.apply(token);
        try {
            return text != null && parser.apply(text) != null;
        } catch (NumberFormatException mismatch) {
            return false;
        }
    }

    /** If it fails, the delimiters before the token are gone all the same. */
    private <T> T take(UnaryOperator<String> grammar, Function<String, T> parser) {
        String token = token(), text = token == null ? null : grammar.apply(token);
        position += tokenStart;
        if (text == null) throw token == null ? new NoSuchElementException() : new InputMismatchException();
        try {
            T value = parser.apply(text);
            position += token.length();
            return value;
        } catch (NumberFormatException mismatch) {
            throw new InputMismatchException(mismatch.getMessage());
        }
    }

    private static String integer(String token) { return Numerals.integer(token, 10); }
    private static String truth(String token) { return token.equalsIgnoreCase("true") || token.equalsIgnoreCase("false") ? token : null; }

    public boolean hasNext() { return token() != null; }
    public boolean hasNext(String pattern) { return hasNext() && token().matches(pattern); }
    public boolean hasNextInt() { return has(Scanner::integer, Integer::valueOf); }
    public boolean hasNextLong() { return has(Scanner::integer, Long::valueOf); }
    public boolean hasNextFloat() { return has(this::real, Float::valueOf); }
    public boolean hasNextDouble() { return has(this::real, Double::valueOf); }
    public boolean hasNextBoolean() { return has(Scanner::truth, Boolean::valueOf); }
    public boolean hasNextBigInteger() { return has(Scanner::integer, BigInteger::new); }
    public boolean hasNextLine() { return peek(0) >= 0; }

    public String next() { return take(token -> token, token -> token); }
    public String next(String pattern) { return take(token -> token.matches(pattern) ? token : null, token -> token); }
    public byte nextByte() { return take(Scanner::integer, Byte::valueOf); }
    public short nextShort() { return take(Scanner::integer, Short::valueOf); }
    public int nextInt() { return take(Scanner::integer, Integer::valueOf); }
    public int nextInt(int radix) { return take(token -> Numerals.integer(token, radix), text -> Integer.valueOf(text, radix)); }
    public long nextLong() { return take(Scanner::integer, Long::valueOf); }
    public float nextFloat() { return take(this::real, Float::valueOf); }
    public double nextDouble() { return take(this::real, Double::valueOf); }
    public boolean nextBoolean() { return take(Scanner::truth, Boolean::valueOf); }
    public BigInteger nextBigInteger() { return take(Scanner::integer, BigInteger::new); }
    public BigDecimal nextBigDecimal() { return take(Numerals::decimal, BigDecimal::new); }

    public String nextLine() {
        if (!hasNextLine()) throw new NoSuchElementException("No line found");
        int length = 0, c;
        while ((c = peek(length)) >= 0 && c != '\n' && c != '\r' && c != 0x85 && c != 0x2028 && c != 0x2029) length++;
        int ending = c < 0 ? 0 : c == '\r' && peek(length + 1) == '\n' ? 2 : 1;
        String line = new String(text, position, length);
        position += length + ending;
        return line;
    }

    public Scanner useLocale(Locale locale) { this.locale = locale; return this; }

    private String real(String token) {
        boolean hasSeparator = token.indexOf('.') >= 0 || token.indexOf(',') >= 0;
        if (hasSeparator) HostLocale.requireEnglishNumbers(locale == null ? Locale.getDefault(Locale.Category.FORMAT) : locale);
        return Numerals.real(token);
    }
    public IOException ioException() { return failure; }

    public void close() {
        closed = true;
        try {
            if (source instanceof java.io.Closeable stream) stream.close();
        } catch (IOException error) {
            failure = error;
        }
    }
}
