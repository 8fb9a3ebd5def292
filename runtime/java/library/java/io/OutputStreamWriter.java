package java.io;

import java.nio.charset.Charset;
import java.util.Objects;

public class OutputStreamWriter extends Writer {
    private static final int BUFFERED = 8192;

    private final OutputStream out;
    private Charset charset;
    private final StringBuilder text = new StringBuilder();
    private boolean closed;

    public OutputStreamWriter(OutputStream out) { this(out, Charset.defaultCharset()); }
    public OutputStreamWriter(OutputStream out, String charset) throws UnsupportedEncodingException { this(out, Charset.named(charset)); }

    public OutputStreamWriter(OutputStream out, Charset charset) {
        super(out);
        this.out = out;
        this.charset = Objects.requireNonNull(charset, "charset");
    }

    public void write(char[] characters, int offset, int length) throws IOException {
        synchronized (lock) {
            if (closed) throw new IOException("Stream closed");
            if (text.append(characters, offset, length).length() >= BUFFERED) drain();
        }
    }

    /** Keeps back the first half of a surrogate pair. */
    private void drain() throws IOException {
        int end = text.length();
        if (!closed && end > 0 && Character.isHighSurrogate(text.charAt(end - 1))) end--;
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
            closed = true;
            try (out) {
                drain();
                out.flush();
            }
        }
    }
}
