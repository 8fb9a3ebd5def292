package java.io;

import java.nio.charset.Charset;
import java.util.Objects;

public class OutputStreamWriter extends Writer {
    private static final int BUFFERED = 8192;

    private final OutputStream out;
    private final boolean strict;
    private Charset charset;
    private final StringBuilder text = new StringBuilder();
    private boolean closed;

    public OutputStreamWriter(OutputStream out) { this(out, Charset.defaultCharset()); }
    public OutputStreamWriter(OutputStream out, String charset) throws UnsupportedEncodingException { this(out, Charset.named(charset)); }
    public OutputStreamWriter(OutputStream out, Charset charset) { this(out, charset, false); }

    /** A strict writer throws where another writes a replacement. */
    public OutputStreamWriter(OutputStream out, Charset charset, boolean strict) {
        super(out);
        this.out = out;
        this.charset = Objects.requireNonNull(charset, "charset");
        this.strict = strict;
    }

    public void write(char[] characters, int offset, int length) throws IOException {
        synchronized (lock) {
            if (closed) throw new IOException("Stream closed");
            int unchecked = complete();
            text.append(characters, offset, length);
            if (strict) check(unchecked);
            if (text.length() >= BUFFERED) drain();
        }
    }

    /** The length of the text without the first half of a surrogate pair whose second may still come. */
    private int complete() {
        int end = text.length();
        return !closed && end > 0 && Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end;
    }

    /** Drops the text from the first character that cannot be encoded, and throws. */
    private void check(int from) throws IOException {
        int end = complete(), valid = charset.encodable(text, from, end);
        if (valid == end) return;
        IOException failure = Charset.unencodable(text, valid);
        text.setLength(valid);
        throw failure;
    }

    private void drain() throws IOException {
        int end = complete();
        byte[] bytes = text.substring(0, end).getBytes(charset);
        charset = charset.after(bytes);
        text.delete(0, end);
        if (bytes.length > 0) out.write(bytes, 0, bytes.length);
    }

    public void flush() throws IOException {
        synchronized (lock) {
            if (closed) throw new IOException("Stream closed");
            drain();
            out.flush();
        }
    }

    public void close() throws IOException {
        synchronized (lock) {
            if (closed) return;
            int unchecked = complete();
            closed = true;
            try (out) {
                if (strict) check(unchecked);
                drain();
                out.flush();
            }
        }
    }
}
