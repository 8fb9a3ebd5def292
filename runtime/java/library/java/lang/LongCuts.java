package java.lang;

final class LongCuts {
    static String toString(long value) { return Digits.decimal(value); }
    static String toString(long value, int radix) { return Digits.signed(value, radix); }
    static String toUnsignedString(long value, int radix) { return Digits.unsigned(value, radix); }
    static String toHexString(long value) { return Digits.unsigned(value, 16); }
    static String toOctalString(long value) { return Digits.unsigned(value, 8); }
    static String toBinaryString(long value) { return Digits.unsigned(value, 2); }
    static long parseLong(String text) { return parseLong(text, 10); }
    static long parseLong(String text, int radix) { return Digits.parse(text, radix, Long.MAX_VALUE); }
}
