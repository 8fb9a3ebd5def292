package java.util;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;

/** {@code %[index$][flags][width][.precision]conversion} */
final class FormatSpecifier {
    private static final String FLAGS = "-#+ 0,(<";

    private final String format, flags;
    private final int width, precision;
    private final boolean upper;
    private final int start, index;
    private final char conversion;
    private int end;
    private FormatSpecifier next;

    /** The first of a format's specifiers, which leads to the others; or null. */
    static FormatSpecifier parse(String format) {
        FormatSpecifier first = find(format, 0);
        for (FormatSpecifier each = first; each != null; each = each.next) each.next = find(format, each.end);
        return first;
    }

    private static FormatSpecifier find(String format, int from) {
        int percent = format.indexOf('%', from);
        return percent < 0 ? null : new FormatSpecifier(format, percent);
    }

    /** What comes before a faulty argument is written too. */
    static void write(Formatter formatter, Locale locale, String format, FormatSpecifier first, Object[] values) throws IOException {
        int at = 0, next = 0, last = -1;
        for (FormatSpecifier specifier = first; specifier != null; specifier = specifier.next) {
            write(formatter, format.substring(at, specifier.start));
            at = specifier.end;
            Object value = null;
            if (specifier.takesArgument()) {
                last = specifier.has('<') ? last : specifier.index > 0 ? specifier.index - 1 : next++;
                if (last < 0 || values != null && last >= values.length) throw new MissingFormatArgumentException(specifier.toString());
                if (values != null) value = values[last];
            }
            if (value != null && specifier.hasSeparators()) HostLocale.requireEnglishNumbers(locale);
            if (specifier.conversion == 's' && value instanceof Formattable custom) specifier.delegate(custom, formatter);
            else write(formatter, specifier.apply(value));
        }
        write(formatter, format.substring(at));
    }

    private static void write(Formatter formatter, String text) throws IOException {
        if (!text.isEmpty()) formatter.out().append(text);
    }

    private FormatSpecifier(String format, int start) {
        this.format = format;
        this.start = start;
        end = start + 1;
        int number = number();
        index = number >= 0 && accept("$") ? number : -1;
        if (index < 0) end = start + 1;
        int flagsStart = end;
        while (accept(FLAGS)) continue;
        flags = format.substring(flagsStart, end);
        width = number();
        boolean point = accept(".");
        precision = point ? number() : -1;
        char letter = end < format.length() ? format.charAt(end++) : 0;
        upper = letter >= 'A' && letter <= 'Z';
        conversion = upper ? (char) (letter + 32) : letter;
        if (point && precision < 0 || conversion != '%' && (conversion < 'a' || conversion > 'z')) {
            throw new UnknownFormatConversionException(start + 1 < format.length() ? format.substring(start + 1, start + 2) : "%");
        }
        if (index == 0) throw new IllegalFormatArgumentIndexException(0);
        for (int i = 0; i < flags.length(); i++) {
            if (flags.indexOf(flags.charAt(i)) < i) throw new DuplicateFormatFlagsException(flags.substring(i, i + 1));
        }
        check(letter);
    }

    /** The order of the checks decides which exception a specifier with several faults gets. */
    private void check(char letter) {
        switch (letter) {
            case 'b', 'B', 'h', 'H', 's', 'S' -> {
                if (conversion != 's') forbid("#");
                needWidthFor("-");
                forbid("+ 0,(");
            }
            case 'c', 'C' -> {
                forbidPrecision();
                forbid("#+ 0,(");
                needWidthFor("-");
            }
            case 'd', 'o', 'x', 'X' -> {
                checkNumeric();
                forbidPrecision();
                forbid(conversion == 'd' ? "#" : ",");
            }
            case 'e', 'E', 'f', 'g', 'G' -> {
                checkNumeric();
                forbid(conversion == 'e' ? "," : conversion == 'g' ? "#" : "");
            }
            case '%' -> {
                forbidPrecision();
                if (!flags.isEmpty() && !flags.equals("-")) throw illegalFlags();
                needWidthFor("-");
            }
            case 'n' -> {
                forbidPrecision();
                if (width >= 0) throw new IllegalFormatWidthException(width);
                if (!flags.isEmpty()) throw illegalFlags();
            }
            case 'a', 'A', 't', 'T' -> throw new UnsupportedOperationException("The conversion %" + letter + " is not supported");
            default -> throw new UnknownFormatConversionException(String.valueOf(letter));
        }
    }

    private void checkNumeric() {
        needWidthFor("-0");
        if (has('-') && has('0') || has('+') && has(' ')) throw illegalFlags();
    }

    private void needWidthFor(String padding) {
        if (width < 0 && !among(padding).isEmpty()) throw new MissingFormatWidthException(toString());
    }

    private void forbidPrecision() {
        if (precision >= 0) throw new IllegalFormatPrecisionException(precision);
    }

    private void forbid(String wrong) {
        String found = among(wrong);
        if (!found.isEmpty()) throw new FormatFlagsConversionMismatchException(Release.FEATURE < 19 ? found.substring(0, 1) : found, conversion);
    }

    private RuntimeException illegalFlags() { return new IllegalFormatFlagsException(among("-") + (upper ? "^" : "") + among(FLAGS.substring(1))); }

    /** Those of the given flags that it has. */
    private String among(String wanted) {
        if (flags.isEmpty()) return flags;
        StringBuilder found = new StringBuilder();
        for (char flag : wanted.toCharArray()) if (has(flag)) found.append(flag);
        return found.toString();
    }

    public String toString() {
        return "%" + among(FLAGS) + (index > 0 && !has('<') ? index + "$" : "") + (width < 0 ? "" : width)
                + (precision < 0 ? "" : "." + precision) + format.charAt(end - 1);
    }

    private boolean takesArgument() { return conversion != '%' && conversion != 'n'; }

    private void delegate(Formattable value, Formatter formatter) {
        int bits = (has('-') ? FormattableFlags.LEFT_JUSTIFY : 0) | (upper ? FormattableFlags.UPPERCASE : 0);
        value.formatTo(formatter, bits | (has('#') ? FormattableFlags.ALTERNATE : 0), width, precision);
    }

    private boolean accept(String characters) {
        boolean found = end < format.length() && characters.indexOf(format.charAt(end)) >= 0;
        if (found) end++;
        return found;
    }

    private int number() {
        int start = end;
        while (accept("0123456789")) continue;
        return start == end ? -1 : Integer.parseInt(format.substring(start, end));
    }

    private boolean has(char flag) { return flags.indexOf(flag) >= 0; }

    /** Whether it may write a decimal point or group digits. */
    private boolean hasSeparators() { return has(',') || "efg".indexOf(conversion) >= 0 && precision != 0; }

    private String apply(Object value) {
        String text = convert(value);
        if (upper) text = text.toUpperCase(Locale.ROOT);
        String padding = " ".repeat(Math.max(width - text.length(), 0));
        return has('-') ? text.concat(padding) : padding.concat(text);
    }

    private String convert(Object value) {
        if (conversion == '%') return "%";
        if (conversion == 'n') return "\n";
        if (conversion == 'b') return clip(String.valueOf(value instanceof Boolean truth ? truth.booleanValue() : value != null));
        if (conversion == 's') forbid("#");
        if (value == null) return clip("null");
        if (conversion == 's') return clip(String.valueOf((Object) value.toString()));
        if (conversion == 'h') return clip(Integer.toHexString(value.hashCode()));
        boolean small = value instanceof Integer || value instanceof Short || value instanceof Byte;
        if (conversion == 'c') {
            if (value instanceof Character) return value.toString();
            if (small) return character(((Number) value).intValue());
        } else if ("dox".indexOf(conversion) >= 0) {
            if (small || value instanceof Long || value instanceof BigInteger) return integer((Number) value);
        } else if (value instanceof Double || value instanceof Float) {
            return real(Double.toString(((Number) value).doubleValue()), 0);
        } else if (value instanceof BigDecimal big) {
            return real(big.toString(), big.signum() == 0 && conversion != 'f' ? -big.scale() : 0);
        }
        throw new IllegalFormatConversionException(conversion, value.getClass());
    }

    private String character(int c) {
        if (!Character.isValidCodePoint(c)) throw new IllegalFormatCodePointException(c);
        return Character.toString(c);
    }

    private String clip(String text) { return precision >= 0 && precision < text.length() ? text.substring(0, precision) : text; }

    private String integer(Number value) {
        String text = value.toString(), prefix = !has('#') ? "" : conversion == 'x' ? "0x" : "0";
        if (conversion != 'd') {
            if (!(value instanceof BigInteger)) forbid(Release.FEATURE < 19 ? "( +" : "+ (");
            int radix = conversion == 'x' ? 16 : 8;
            long mask = value instanceof Byte ? 0xff : value instanceof Short ? 0xffff : value instanceof Integer ? 0xffffffffL : -1;
            text = value instanceof BigInteger big ? big.toString(radix) : Long.toUnsignedString(value.longValue() & mask, radix);
        }
        boolean negative = text.startsWith("-");
        return signed(negative, prefix, grouped(text.substring(negative ? 1 : 0)), has('0'));
    }

    private String grouped(String digits) {
        StringBuilder text = new StringBuilder(digits);
        for (int at = digits.length() - 3; has(',') && at > 0; at -= 3) text.insert(at, ",");
        return text.toString();
    }

    private String signed(boolean negative, String prefix, String magnitude, boolean zeros) {
        String sign = negative ? (has('(') ? "(" : "-") : has('+') ? "+" : has(' ') ? " " : "";
        String head = sign + prefix, tail = negative && has('(') ? magnitude + ")" : magnitude;
        return head + "0".repeat(zeros ? Math.max(width - head.length() - tail.length(), 0) : 0) + tail;
    }

    /** Java rounds the digits that {@code toString} gives, and not the exact value. A big zero keeps its exponent. */
    private String real(String text, int zeroExponent) {
        if (text.equals("NaN")) return text;
        boolean negative = text.startsWith("-");
        if (text.endsWith("Infinity")) return signed(negative, "", "Infinity", false);
        DecimalDigits number = new DecimalDigits(text.substring(negative ? 1 : 0));
        number.point += zeroExponent;
        int places = precision < 0 ? 6 : precision;
        boolean scientific = conversion == 'e';
        if (conversion == 'g') {
            places = Math.max(places, 1);
            number.round(places);
            scientific = zeroExponent != 0 || number.point < -3 || number.point > places;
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
