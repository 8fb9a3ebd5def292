package java.io;

import java.nio.charset.Charset;
import java.nio.charset.MalformedInputException;
import java.util.Objects;

public class InputStreamReader extends Reader {
    private final InputStream in;
    private final boolean strict;
    private Charset charset;
    /** Starts with {@code held} bytes of a character that is not yet whole. */
    private final byte[] bytes = new byte[8192];
    private char[] text = {};
    private int held, position;
    /** How many malformed bytes follow {@code text} in a strict reader. */
    private int malformed;
    private boolean closed;

    public InputStreamReader(InputStream in) { this(in, Charset.defaultCharset()); }
    public InputStreamReader(InputStream in, String charset) throws UnsupportedEncodingException { this(in, Charset.named(charset)); }
    public InputStreamReader(InputStream in, Charset charset) { this(in, charset, false); }

    /** A strict reader throws where another gives U+FFFD. */
    public InputStreamReader(InputStream in, Charset charset, boolean strict) {
        super(in);
        this.in = in;
        this.charset = Objects.requireNonNull(charset, "charset");
        this.strict = strict;
    }

    private void checkOpen() throws IOException {
        if (closed) throw new IOException("Stream closed");
    }

    /** Reads once from the stream. Gives false at its end. */
    private boolean decodeMore() throws IOException {
        if (malformed > 0) throw new MalformedInputException(malformed);
        int count = in.read(bytes, held, bytes.length - held), total = held + Math.max(count, 0);
        if (count < 0 && held == 0) return false;
        Charset ordered = total < 2 ? charset : charset.after(bytes);
        int whole = count < 0 ? total : ordered.whole(bytes, total);
        int valid = strict ? ordered.wellFormed(bytes, whole) : whole;
        if (valid < whole) malformed = -ordered.measure(bytes, valid, whole);
        text = charset.decode(bytes, 0, valid);
        if (whole > 0) charset = ordered;
        position = 0;
        System.arraycopy(bytes, whole, bytes, 0, held = total - whole);
        return true;
    }

    private boolean fill() throws IOException {
        while (position == text.length) if (!decodeMore()) return false;
        return true;
    }

    public int read() throws IOException {
        synchronized (lock) {
            checkOpen();
            return fill() ? text[position++] : -1;
        }
    }

    /** As in the JDK, it goes on while the stream is ready, and an exception takes the place of what it has read. */
    public int read(char[] target, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, target.length);
        synchronized (lock) {
            checkOpen();
            if (length > 0 && !fill()) return -1;
            int done = 0;
            do {
                int count = Math.min(length - done, text.length - position);
                System.arraycopy(text, position, target, offset + done, count);
                position += count;
                done += count;
            } while (done < length && (strict && held + malformed > 0 || isStreamReady()) && decodeMore());
            return done;
        }
    }

    private boolean isStreamReady() {
        try {
            return in.available() > 0;
        } catch (IOException unknown) {
            return false;
        }
    }

    public boolean ready() throws IOException {
        checkOpen();
        return position < text.length || malformed > 0 || isStreamReady();
    }

    public void close() throws IOException {
        if (closed) return;
        closed = true;
        in.close();
    }
}
