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
        FormatSpecifier first = FormatSpecifier.find(format, 0);
        for (FormatSpecifier each = first; each != null; each = each.next) each.next = FormatSpecifier.find(format, each.end);
        int at = 0, next = 0, last = -1;
        for (FormatSpecifier specifier = first; specifier != null; specifier = specifier.next) {
            write(format.substring(at, specifier.start));
            at = specifier.end;
            Object value = null;
            if (specifier.takesArgument()) {
                last = specifier.has('<') ? last : specifier.index > 0 ? specifier.index - 1 : next++;
                if (last < 0 || values != null && last >= values.length) throw new MissingFormatArgumentException(specifier.toString());
                if (values != null) value = values[last];
            }
            if (value != null && specifier.hasSeparators()) HostLocale.requireEnglishNumbers(locale);
            if (specifier.conversion == 's' && value instanceof Formattable custom) specifier.delegate(custom, this);
            else write(specifier.apply(value));
        }
        write(format.substring(at));
        return this;
    }

    private void write(String text) {
        try {
            if (!text.isEmpty()) out.append(text);
        } catch (IOException error) {
            failure = error;
        }
    }
}
