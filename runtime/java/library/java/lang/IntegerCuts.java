package java.lang;

final class IntegerCuts {
    private static final Integer[] SMALL = new Integer[256];

    static {
        for (int i = 0; i < SMALL.length; i++) SMALL[i] = new Integer(i - 128);
    }

    static Integer valueOf(int value) { return value >= -128 && value <= 127 ? SMALL[value + 128] : new Integer(value); }
    static String toString(int value) { return Digits.decimal(value); }
    static String toString(int value, int radix) { return Digits.signed(value, radix); }
    static String toHexString(int value) { return Digits.unsigned(value & 0xffffffffL, 16); }
    static String toOctalString(int value) { return Digits.unsigned(value & 0xffffffffL, 8); }
    static String toBinaryString(int value) { return Digits.unsigned(value & 0xffffffffL, 2); }
    static int parseInt(String text) { return parseInt(text, 10); }
    static int parseInt(String text, int radix) { return (int) Digits.parse(text, radix, Integer.MAX_VALUE); }
}
