package java.io;

import java.nio.charset.Charset;
import java.util.Locale;

public class PrintStream extends FilterOutputStream implements Appendable, Closeable {
    private final boolean autoFlush;
    /** Both are null for the default, so that most programs need no other. */
    private Charset charset;
    private Writer encoder;
    private boolean failed;
    /** The first half of a surrogate pair that one call ended with, or 0. */
    private char held;

    public PrintStream(OutputStream out) { this(out, false); }
    public PrintStream(String path) throws FileNotFoundException { this(new FileOutputStream(path)); }
    public PrintStream(File path) throws FileNotFoundException { this(new FileOutputStream(path)); }
    public PrintStream(String path, String charset) throws FileNotFoundException, UnsupportedEncodingException { this(new File(path), charset); }
    public PrintStream(File path, String charset) throws FileNotFoundException, UnsupportedEncodingException { this(Coding.named(charset), path); }
    public PrintStream(String path, Charset charset) throws IOException { this(new File(path), charset); }
    public PrintStream(File path, Charset charset) throws IOException { this(java.util.Objects.requireNonNull(charset, "charset"), path); }
    private PrintStream(Charset charset, File path) throws FileNotFoundException { this(new FileOutputStream(path), false, charset); }

    public PrintStream(OutputStream out, boolean autoFlush) {
        super(out);
        if (out == null) throw new NullPointerException("Null output stream");
        this.autoFlush = autoFlush;
    }

    public PrintStream(OutputStream out, boolean autoFlush, String charset) throws UnsupportedEncodingException {
        this(out, autoFlush, Coding.named(charset));
    }

    public PrintStream(OutputStream out, boolean autoFlush, Charset charset) {
        this(out, autoFlush);
        this.charset = charset;
        encoder = new OutputStreamWriter(new Unflushed(), charset);
    }

    /** Lets the encoder be emptied without a flush of the stream. */
    private final class Unflushed extends OutputStream {
        public void write(int b) { PrintStream.this.write(b); }
        public void write(byte[] bytes, int offset, int length) { PrintStream.this.write(bytes, offset, length); }
    }

    private OutputStream open() throws IOException {
        if (out == null) throw new IOException("Stream closed");
        return out;
    }

    public synchronized void write(int b) {
        try {
            open().write(b);
            if (autoFlush && b == '\n') out.flush();
        } catch (IOException error) {
            failed = true;
        }
    }

    public synchronized void write(byte[] bytes, int offset, int length) {
        try {
            open().write(bytes, offset, length);
            if (autoFlush) out.flush();
        } catch (IOException error) {
            failed = true;
        }
    }

    public synchronized void flush() {
        try {
            open().flush();
        } catch (IOException error) {
            failed = true;
        }
    }

    public synchronized void close() {
        try (OutputStream closing = out) {
            out = null;
            if (closing != null) closing.flush();
        } catch (IOException error) {
            failed = true;
        }
    }

    public boolean checkError() {
        if (out != null) flush();
        return failed || out instanceof PrintStream inner && inner.checkError();
    }

    public Charset charset() { return charset == null ? Charset.defaultCharset() : charset; }
    protected void setError() { failed = true; }
    protected void clearError() { failed = false; }
    public void write(byte[] bytes) throws IOException { write(bytes, 0, bytes.length); }
    public void writeBytes(byte[] bytes) { write(bytes, 0, bytes.length); }

    private synchronized void emit(String text) {
        if (held != 0) text = String.valueOf(held).concat(text);
        int last = text.length() - 1;
        held = last >= 0 && text.charAt(last) >> 10 == 0xd800 >> 10 ? text.charAt(last) : 0;
        if (held != 0) text = text.substring(0, last);
        if (encoder != null) {
            encode(text);
        } else {
            byte[] bytes = text.getBytes();
            if (bytes.length > 0 || out == null) write(bytes, 0, bytes.length);
        }
    }

    private void encode(String text) {
        try {
            open();
            encoder.write(text);
            encoder.flush();
        } catch (IOException error) {
            failed = true;
        }
    }

    /** A subclass may have overridden {@code print}, and expects {@code println} to call it. */
    private boolean isPlain() { return getClass() == PrintStream.class; }

    private void line(String text) { emit(String.valueOf((Object) text).concat("\n")); }

    public void print(String text) { emit(text == null ? "null" : text); }
    public void print(Object value) { emit(String.valueOf((Object) String.valueOf(value))); }
    public void print(boolean value) { emit(String.valueOf(value)); }
    public void print(char value) { emit(String.valueOf(value)); }
    public void print(int value) { emit(String.valueOf(value)); }
    public void print(long value) { emit(String.valueOf(value)); }
    public void print(float value) { emit(String.valueOf(value)); }
    public void print(double value) { emit(String.valueOf(value)); }
    public void print(char[] text) { emit(String.valueOf(text)); }

    public void println() { emit("\n"); }
    public synchronized void println(String text) { if (isPlain()) line(text); else { print(text); emit("\n"); } }
    public synchronized void println(boolean value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(char value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(int value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(long value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(float value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(double value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }
    public synchronized void println(char[] value) { if (isPlain()) line(String.valueOf(value)); else { print(value); emit("\n"); } }

    public void println(Object value) {
        String text = String.valueOf(value);
        synchronized (this) { if (isPlain()) line(text); else { print(text); emit("\n"); } }
    }

    /** What comes before a faulty argument is printed too. */
    public PrintStream format(Locale locale, String format, Object... values) {
        StringBuilder text = new StringBuilder();
        try {
            new java.util.Formatter(text, locale).format(format, values);
        } finally {
            append(text);
        }
        return this;
    }

    public PrintStream format(String format, Object... values) { return format(HostLocale.forFormatting(values), format, values); }
    public PrintStream printf(String format, Object... values) { return format(format, values); }
    public PrintStream printf(Locale locale, String format, Object... values) { return format(locale, format, values); }
    public PrintStream append(char c) { print(c); return this; }
    public PrintStream append(CharSequence text, int begin, int end) { return append(String.valueOf(text).substring(begin, end)); }

    public PrintStream append(CharSequence text) {
        print(String.valueOf(text));
        return this;
    }
}
