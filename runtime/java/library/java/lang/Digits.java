package java.lang;

/** Integers to and from text. */
public final class Digits {
    /** The zero of each run of ten decimal digits in the Basic Multilingual Plane, after ASCII's. */
    private static final String ZEROS = "\u0660\u06f0\u07c0\u0966\u09e6\u0a66\u0ae6\u0b66\u0be6\u0c66\u0ce6\u0d66"
            + "\u0de6\u0e50\u0ed0\u0f20\u1040\u1090\u17e0\u1810\u1946\u19d0\u1a80\u1a90\u1b50\u1bb0\u1c40\u1c50"
            + "\ua620\ua8d0\ua900\ua9d0\ua9f0\uaa50\uabf0\uff10";

    private Digits() {}

    static int decimalLength(long number) {
        long negative = number < 0 ? number : -number;
        int digits = 1;
        for (long bound = -10; digits < 19 && negative <= bound; bound *= 10) digits++;
        return number < 0 ? digits + 1 : digits;
    }

    static void writeDecimal(long number, char[] text, int end) {
        long negative = number < 0 ? number : -number;
        do {
            long quotient = negative / 10;
            text[--end] = (char) ('0' + quotient * 10 - negative);
            negative = quotient;
        } while (negative != 0);
        if (number < 0) text[end - 1] = '-';
    }

    static String decimal(long number) {
        char[] text = new char[decimalLength(number)];
        writeDecimal(number, text, text.length);
        return new String(text, true);
    }

    static String signed(long number, int radix) {
        return number < 0 ? "-".concat(unsigned(-number, radix)) : unsigned(number, radix);
    }

    static String unsigned(long number, int radix) {
        if (radix < 2 || radix > 36) radix = 10;
        char[] text = new char[64];
        int at = text.length;
        do {
            long quotient = (number >>> 1) / radix << 1, digit = number - quotient * radix;
            if (digit >= radix) {
                quotient++;
                digit -= radix;
            }
            text[--at] = (char) (digit < 10 ? '0' + digit : 'a' - 10 + digit);
            number = quotient;
        } while (number != 0);
        return new String(text, at, text.length - at);
    }

    /** In upper case, without Unicode's tables. */
    public static String upper(String ascii) {
        char[] text = ascii.toCharArray();
        for (int i = 0; i < text.length; i++) if (text[i] >= 'a' && text[i] <= 'z') text[i] -= 32;
        return new String(text, true);
    }

    private static int valueOf(char c) {
        if (c >= '0' && c <= '9') return c - '0';
        int letter = (c >= 'Ａ' ? c - 'Ａ' + 'A' : c) | 32;
        if (letter >= 'a' && letter <= 'z') return letter - 'a' + 10;
        for (char zero : ZEROS.value) if (c >= zero && c < zero + 10) return c - zero;
        return Integer.MAX_VALUE;
    }

    static long parse(String text, int radix, long largest) {
        if (text == null) throw new NumberFormatException("Cannot parse null string");
        if (radix < 2) throw new NumberFormatException("radix " + radix + " less than Character.MIN_RADIX");
        if (radix > 36) throw new NumberFormatException("radix " + radix + " greater than Character.MAX_RADIX");
        char[] characters = text.value;
        boolean minus = characters.length > 0 && characters[0] == '-';
        int start = minus || characters.length > 0 && characters[0] == '+' ? 1 : 0;
        long lowest = minus ? -largest - 1 : -largest, lowestPrefix = lowest / radix, negative = 0;
        boolean valid = start < characters.length;
        for (int i = start; valid && i < characters.length; i++) {
            int digit = valueOf(characters[i]);
            valid = digit < radix && negative >= lowestPrefix && negative * radix >= lowest + digit;
            negative = negative * radix - digit;
        }
        if (valid) return minus ? negative : -negative;
        throw new NumberFormatException("For input string: \"" + text + "\"" + (radix == 10 ? "" : " under radix " + radix));
    }
}
