package java.util;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;

/** The conversions {@code b h s c d o x e f g n %}, in the root locale. */
public final class Formatter implements java.io.Closeable, java.io.Flushable {
    private final Appendable out;
    private IOException failure;

    public Formatter() { this(new StringBuilder()); }
    public Formatter(Locale locale) { this(); }
    public Formatter(Appendable out) { this.out = out == null ? new StringBuilder() : out; }
    public Formatter(Appendable out, Locale locale) { this(out); }
    public Formatter(java.io.PrintStream out) { this((Appendable) out); }
    public Formatter(java.io.OutputStream out) { this(new java.io.PrintStream(out)); }

    public Appendable out() { return out; }
    public Locale locale() { return Locale.getDefault(); }
    public IOException ioException() { return failure; }
    public String toString() { return out.toString(); }

    public void flush() {
        try {
            if (out instanceof java.io.Flushable stream) stream.flush();
        } catch (IOException error) {
            failure = error;
        }
    }

    public void close() {
        try {
            if (out instanceof java.io.Closeable stream) stream.close();
        } catch (IOException error) {
            failure = error;
        }
    }

    public Formatter format(Locale locale, String format, Object... values) { return format(format, values); }

    public Formatter format(String format, Object... values) {
        StringBuilder text = new StringBuilder();
        int at = 0, next = 0, last = -1;
        for (int percent; (percent = format.indexOf('%', at)) >= 0; ) {
            Specifier specifier = new Specifier(format, percent);
            text.append(format, at, percent);
            at = specifier.end;
            Object value = null;
            if (specifier.conversion != '%' && specifier.conversion != 'n') {
                last = specifier.has('<') ? last : specifier.index > 0 ? specifier.index - 1 : next++;
                if (last < 0 || values != null && last >= values.length) {
                    throw new MissingFormatArgumentException(format.substring(percent, at));
                }
                if (values != null) value = values[last];
            }
            text.append(specifier.apply(value));
        }
        try {
            out.append(text.append(format, at, format.length()).toString());
        } catch (IOException error) {
            failure = error;
        }
        return this;
    }

    /** {@code %[index$][flags][width][.precision]conversion} */
    private static final class Specifier {
        final String format, flags;
        final int index, width, precision;
        final char conversion;
        final boolean upper;
        int end;

        Specifier(String format, int start) {
            this.format = format;
            end = start + 1;
            int number = number();
            index = number > 0 && accept("$") ? number : 0;
            if (index == 0) end = start + 1;
            int flagsStart = end;
            while (accept("-#+ 0,(<")) continue;
            flags = format.substring(flagsStart, end);
            width = number();
            precision = accept(".") ? number() : -1;
            if (!accept("bBhHsScCdoxXeEfgGn%")) {
                throw new UnknownFormatConversionException(end < format.length() ? format.substring(end, end + 1) : "%");
            }
            char letter = format.charAt(end - 1);
            upper = letter >= 'A' && letter <= 'Z';
            conversion = upper ? (char) (letter + 32) : letter;
            if (width < 0 && (has('-') || has('0'))) throw new MissingFormatWidthException(format.substring(start, end));
            if (has('-') && has('0') || has('+') && has(' ')) throw new IllegalFormatFlagsException(flags);
            if (precision >= 0 && "cdoxn%".indexOf(conversion) >= 0) throw new IllegalFormatPrecisionException(precision);
            for (char flag : ("bhsc".indexOf(conversion) >= 0 ? "#+ 0,(" : "").toCharArray()) {
                if (has(flag)) throw new FormatFlagsConversionMismatchException(String.valueOf(flag), conversion);
            }
        }

        boolean accept(String characters) {
            boolean found = end < format.length() && characters.indexOf(format.charAt(end)) >= 0;
            if (found) end++;
            return found;
        }

        int number() {
            int start = end;
            while (accept("0123456789")) continue;
            return start == end ? -1 : Integer.parseInt(format.substring(start, end));
        }

        boolean has(char flag) { return flags.indexOf(flag) >= 0; }

        String apply(Object value) {
            String text = convert(value);
            if (upper) text = text.toUpperCase();
            String padding = " ".repeat(Math.max(width - text.length(), 0));
            return has('-') ? text.concat(padding) : padding.concat(text);
        }

        String convert(Object value) {
            if (conversion == '%') return "%";
            if (conversion == 'n') return "\n";
            if (conversion == 'b') return clip(String.valueOf(value instanceof Boolean truth ? truth.booleanValue() : value != null));
            if (value == null) return clip("null");
            if (conversion == 's') return clip(String.valueOf((Object) value.toString()));
            if (conversion == 'h') return clip(Integer.toHexString(value.hashCode()));
            boolean small = value instanceof Integer || value instanceof Short || value instanceof Byte;
            if (conversion == 'c') {
                if (value instanceof Character) return value.toString();
                if (small) return Character.toString(((Number) value).intValue());
            } else if ("dox".indexOf(conversion) >= 0) {
                if (small || value instanceof Long || value instanceof BigInteger) return integer((Number) value);
            } else if (value instanceof Double || value instanceof Float) {
                return real(Double.toString(((Number) value).doubleValue()));
            } else if (value instanceof BigDecimal) {
                return real(value.toString());
            }
            throw new IllegalFormatConversionException(conversion, value.getClass());
        }

        String clip(String text) { return precision >= 0 && precision < text.length() ? text.substring(0, precision) : text; }

        String integer(Number value) {
            String text = value.toString(), prefix = !has('#') ? "" : conversion == 'x' ? "0x" : "0";
            if (conversion != 'd') {
                int radix = conversion == 'x' ? 16 : 8;
                long mask = value instanceof Byte ? 0xff : value instanceof Short ? 0xffff : value instanceof Integer ? 0xffffffffL : -1;
                text = value instanceof BigInteger big ? big.toString(radix) : Long.toUnsignedString(value.longValue() & mask, radix);
            }
            boolean negative = text.startsWith("-");
            return signed(negative, prefix, grouped(text.substring(negative ? 1 : 0)), has('0'));
        }

        String grouped(String digits) {
            StringBuilder text = new StringBuilder(digits);
            for (int at = digits.length() - 3; has(',') && at > 0; at -= 3) text.insert(at, ",");
            return text.toString();
        }

        String signed(boolean negative, String prefix, String magnitude, boolean zeros) {
            String sign = negative ? (has('(') ? "(" : "-") : has('+') ? "+" : has(' ') ? " " : "";
            String head = sign + prefix, tail = negative && has('(') ? magnitude + ")" : magnitude;
            return head + "0".repeat(zeros ? Math.max(width - head.length() - tail.length(), 0) : 0) + tail;
        }

        /** Java rounds the digits that {@code toString} gives, and not the exact value. */
        String real(String text) {
            if (text.equals("NaN")) return text;
            boolean negative = text.startsWith("-");
            if (text.endsWith("Infinity")) return signed(negative, "", "Infinity", false);
            DecimalDigits number = new DecimalDigits(text.substring(negative ? 1 : 0));
            int places = precision < 0 ? 6 : precision;
            boolean scientific = conversion == 'e';
            if (conversion == 'g') {
                places = Math.max(places, 1);
                number.round(places);
                scientific = number.point < -3 || number.point > places;
                places -= scientific ? 1 : number.point;
            }
            number.round(places + (scientific ? 1 : number.point));
            int point = scientific ? 1 : number.point, exponent = number.point - 1;
            String result = point > 0 ? grouped(number.between(0, point)) : "0";
            if (places > 0 || has('#')) result += "." + number.between(point, point + places);
            if (scientific) result += (exponent < 0 ? "e-" : "e+") + (Math.abs(exponent) < 10 ? "0" : "") + Math.abs(exponent);
            return signed(negative, "", result, has('0'));
        }
    }

    /** Digits without leading zeros, of which {@code point} stand before the decimal point. */
    private static final class DecimalDigits {
        final StringBuilder digits = new StringBuilder();
        int point;

        DecimalDigits(String text) {
            int end = (text + "E").indexOf('E');
            point = (text.substring(0, end) + ".").indexOf('.');
            if (end < text.length()) point += Integer.parseInt(text.substring(end + 1));
            for (char c : text.substring(0, end).toCharArray()) {
                if (c == '0' && digits.length() == 0) point--;
                else if (c != '.') digits.append(c);
            }
            if (digits.length() == 0) point = 1;
        }

        /** Keeps {@code count} digits, rounding half up. */
        void round(int count) {
            if (count >= digits.length()) return;
            boolean up = count >= 0 && digits.charAt(count) >= '5';
            count = Math.max(count, 0);
            while (up && count > 0 && digits.charAt(count - 1) == '9') count--;
            digits.setLength(count);
            if (up && count > 0) {
                digits.setCharAt(count - 1, (char) (digits.charAt(count - 1) + 1));
            } else if (up) {
                digits.append('1');
                point++;
            }
        }

        String between(int from, int to) {
            StringBuilder text = new StringBuilder();
            for (int i = from; i < to; i++) text.append(i >= 0 && i < digits.length() ? digits.charAt(i) : '0');
            return text.toString();
        }
    }
}
