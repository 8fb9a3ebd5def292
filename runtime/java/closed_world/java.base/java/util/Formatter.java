package java.util;

import java.io.IOException;

/** The conversions {@code b h s c d o x e f g n %}. */
public final class Formatter implements java.io.Closeable, java.io.Flushable {
    /** Null once it is closed. */
    private Appendable out;
    private final Locale locale;
    private IOException failure;

    public Formatter() { this(new StringBuilder()); }
    public Formatter(Locale locale) { this(null, locale); }
    public Formatter(Appendable out) { this(out, Locale.getDefault(Locale.Category.FORMAT)); }
    public Formatter(java.io.PrintStream out) { this((Appendable) Objects.requireNonNull(out)); }
    public Formatter(java.io.OutputStream out) { this(new java.io.OutputStreamWriter(out)); }

    public Formatter(Appendable out, Locale locale) {
        this.out = out == null ? new StringBuilder() : out;
        this.locale = locale;
    }

    public Appendable out() {
        if (out == null) throw new FormatterClosedException();
        return out;
    }

    public Locale locale() {
        out();
        return locale;
    }

    public IOException ioException() { return failure; }
    public String toString() { return out().toString(); }

    public void flush() {
        try {
            if (out() instanceof java.io.Flushable stream) stream.flush();
        } catch (IOException error) {
            failure = error;
        }
    }

    public void close() {
        try {
            if (out instanceof java.io.Closeable stream) stream.close();
        } catch (IOException error) {
            failure = error;
        } finally {
            out = null;
        }
    }

    public Formatter format(String format, Object... values) { return format(locale, format, values); }

    /** Nothing is written if the format is faulty, but what comes before a faulty argument is. */
    public Formatter format(Locale locale, String format, Object... values) {
        out();
        try {
            FormatSpecifier.write(this, locale, format, FormatSpecifier.parse(format), values);
        } catch (IOException error) {
            failure = error;
        }
        return this;
    }
}
