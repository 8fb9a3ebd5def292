package java.lang;

/** Floating-point numbers to and from text, on the C library's exact conversions. */
final class Decimal {
    static native double parseDouble(byte[] text);
    static native float parseFloat(byte[] text);
    private static native int shortest(double value, boolean single, byte[] text);

    static String toString(double value, boolean single) {
        if (value != value) return "NaN";
        if (Double.doubleToRawLongBits(value) < 0) return "-".concat(toString(-value, single));
        if (value == 0) return "0.0";
        if (value == Double.POSITIVE_INFINITY) return "Infinity";
        byte[] bytes = new byte[32];
        String text = new String(bytes, 0, 0, shortest(value, single, bytes));
        int end = text.indexOf('e'), exponent = Integer.parseInt(text.substring(end + 1));
        while (end > 3 && text.charAt(end - 1) == '0') end--;
        if (exponent < -3 || exponent >= 7) return text.substring(0, end) + "E" + exponent;
        String digits = text.charAt(0) + text.substring(2, end == 3 && text.charAt(2) == '0' ? 2 : end);
        if (exponent < 0) return "0." + "0".repeat(-exponent - 1) + digits;
        digits += "0".repeat(Math.max(exponent + 2 - digits.length(), 0));
        return digits.substring(0, exponent + 1) + "." + digits.substring(exponent + 1);
    }

    /** The text for C, if Java's grammar allows it. */
    static byte[] checked(String original) {
        String text = original.trim();
        if (text.isEmpty()) throw new NumberFormatException("empty String");
        String rest = text.substring(skip(text, 0, "+-", 1));
        if (rest.equals("NaN") || rest.equals("Infinity")) return VM.terminated(text);
        boolean hex = rest.startsWith("0x") || rest.startsWith("0X");
        String digits = hex ? "0123456789abcdefABCDEF" : "0123456789";
        int start = hex ? 2 : 0, point = skip(rest, start, digits, rest.length());
        int fraction = skip(rest, point, ".", 1), end = skip(rest, fraction, digits, rest.length());
        if (!hex && rest.startsWith(".", end)) throw new NumberFormatException("multiple points");
        boolean valid = point > start || end > fraction;
        int exponent = skip(rest, end, hex ? "pP" : "eE", 1);
        if (exponent > end || hex) {
            int number = skip(rest, exponent, "+-", 1);
            valid &= exponent > end;
            end = skip(rest, number, "0123456789", rest.length());
            valid &= end > number;
        }
        if (valid && skip(rest, end, "fFdD", 1) == rest.length()) return VM.terminated(text);
        throw new NumberFormatException("For input string: \"" + text + "\"");
    }

    private static int skip(String text, int at, String wanted, int most) {
        for (; most > 0 && at < text.length() && wanted.indexOf(text.charAt(at)) >= 0; most--) at++;
        return at;
    }
}
