/** Every arithmetic, conversion and comparison bytecode, on the values at which they differ. */
public class Arithmetic {
    static final int[] INTS = {0, 1, -1, 2, 7, -9, 31, 32, 200, 70000, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 63, 64, -9, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] REALS = {0.0, -0.0, 1.5, -2.5, 3e9, -1e19, 1e300, Double.MIN_VALUE, 1 / 0.0, -1 / 0.0, Double.NaN};
    static long digest;

    static void note(long value) { digest = (digest ^ digest >>> 29) * 1000003 + value; }
    static void note(double value) { note(Double.doubleToLongBits(value)); }
    static void note(float value) { note(Float.floatToIntBits(value)); }
    static void note(boolean value) { note(value ? 1 : 2); }

    static void report(String family) {
        System.out.println(family + " " + digest);
        digest = 0;
    }

    static void ints(int a, int b) {
        note(a + b); note(a - b); note(a * b); note(a & b); note(a | b); note(a ^ b); note(-a); note(~a);
        note(a << b); note(a >> b); note(a >>> b); note(a << 33); note(a >>> -1);
        note(a < b); note(a <= b); note(a > b); note(a >= b); note(a == b); note(a != b); note(a < 0); note(0 >= a);
        note(a / 7); note(a % 7); note(a / -1); note(a % -1); note(a / 8); note(a % -8); note(a / Integer.MIN_VALUE);
        try { note(a / b); note(a % b); } catch (ArithmeticException e) { note(e.getMessage().length()); }
        a += 1000; b -= 3; a += 40000;
        note(a++ + ++b + a);
    }

    static void longs(long a, long b) {
        note(a + b); note(a - b); note(a * b); note(a & b); note(a | b); note(a ^ b); note(-a);
        note(a << b); note(a >> b); note(a >>> b); note(a << 65); note(a + 0x1_0000_0000L); note(a & 0xffffffffL);
        note(a < b); note(a <= b); note(a > b); note(a >= b); note(a == b); note(a != b);
        note(a / 10); note(a % 10); note(a / -1); note(a % 4096);
        try { note(a % b); note(a / b); } catch (ArithmeticException e) { note(0); }
    }

    static void doubles(double a, double b) {
        note(a + b); note(a - b); note(a * b); note(a / b); note(a % b); note(-a); note(a * 0); note(a + 0);
        note(a < b); note(a <= b); note(a > b); note(a >= b); note(a == b); note(a != b); note(!(a < b)); note(!(a >= b));
    }

    static void floats(float a, float b) {
        note(a + b); note(a - b); note(a * b); note(a / b); note(a % b); note(-a); note(a * -1f);
        note(a < b); note(a <= b); note(a > b); note(a >= b); note(a == b); note(a != b); note(!(a > b));
    }

    /** More values at once than there are registers. */
    static double deep(int i, long l, double d) {
        return (i + 1) * ((l + 2) - ((d + 3) / ((i + 4) * ((l + 5) - ((d + 6) * ((i + 7) - ((l + 8) * ((d + 9)
                - ((i * 3) + ((l * 5) - ((d * 7) + ((d * 2) - ((d * 3) + ((d * 4) - ((d * 5) + ((d * 6) - (d % 8)))))))))))))))));
    }

    public static void main(String[] args) {
        for (int a : INTS) for (int b : INTS) ints(a, b);
        report("int");
        for (long a : LONGS) for (long b : LONGS) longs(a, b);
        report("long");
        for (double a : REALS) for (double b : REALS) doubles(a, b);
        report("double");
        for (double a : REALS) for (double b : REALS) floats((float) a, (float) b);
        report("float");
        for (int a : INTS) { note((long) a); note((float) a); note((double) a); note((byte) a); note((char) a); note((short) a); }
        for (long a : LONGS) { note((int) a); note((float) a); note((double) a); }
        for (double a : REALS) { note((int) a); note((long) a); note((int) (float) a); note((long) (float) a); note((double) (float) a); }
        report("conversions");
        for (int a : INTS) note(deep(a, a * 3L, a / 7.0));
        report("deep");
        for (int a : INTS) {
            note(Integer.bitCount(a)); note(Integer.numberOfLeadingZeros(a)); note(Integer.numberOfTrailingZeros(a));
            note(Integer.rotateLeft(a, a)); note(Integer.reverseBytes(a)); note(Math.abs(a)); note(Math.min(a, 5));
        }
        for (long a : LONGS) {
            note(Long.bitCount(a)); note(Long.numberOfLeadingZeros(a)); note(Long.numberOfTrailingZeros(a));
            note(Long.rotateRight(a, (int) a)); note(Math.abs(a)); note(Math.max(a, 5)); note(Math.multiplyHigh(a, a - 3));
        }
        for (double a : REALS) { note(Math.sqrt(a)); note(Math.floor(a)); note(Math.ceil(a)); note(Math.rint(a)); note(Math.round(a)); note(Math.min(a, 0.0)); }
        report("intrinsics");
    }
}
