package java.io;

import java.nio.charset.Charset;
import java.util.Objects;

public class InputStreamReader extends Reader {
    private final InputStream in;
    private Charset charset;
    /** Starts with {@code held} bytes of a character that is not yet whole. */
    private final byte[] bytes = new byte[8192];
    private char[] text = {};
    private int held, position;
    private boolean closed;

    public InputStreamReader(InputStream in) { this(in, Charset.defaultCharset()); }
    public InputStreamReader(InputStream in, String charset) throws UnsupportedEncodingException { this(in, Charset.named(charset)); }

    public InputStreamReader(InputStream in, Charset charset) {
        super(in);
        this.in = in;
        this.charset = Objects.requireNonNull(charset, "charset");
    }

    private boolean fill() throws IOException {
        if (closed) throw new IOException("Stream closed");
        while (position == text.length) {
            int count = in.read(bytes, held, bytes.length - held), total = held + Math.max(count, 0);
            if (count < 0 && held == 0) return false;
            int whole = count < 0 ? total : charset.whole(bytes, total);
            text = charset.decode(bytes, 0, whole);
            if (whole > 0) charset = charset.after(bytes);
            position = 0;
            System.arraycopy(bytes, whole, bytes, 0, held = total - whole);
        }
        return true;
    }

    public int read() throws IOException {
        synchronized (lock) {
            return fill() ? text[position++] : -1;
        }
    }

    public int read(char[] target, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, target.length);
        synchronized (lock) {
            if (length > 0 && !fill()) return -1;
            int count = Math.min(length, text.length - position);
            System.arraycopy(text, position, target, offset, count);
            position += count;
            return count;
        }
    }

    public boolean ready() throws IOException { return position < text.length || in.available() > 0; }

    public void close() throws IOException {
        closed = true;
        in.close();
    }
}
