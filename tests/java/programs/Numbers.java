import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Random;
import java.util.function.Supplier;

/** Printing, parsing and formatting numbers; Random; and java.math. */
public class Numbers {
    static void attempt(Supplier<Object> action) {
        try {
            System.out.println(action.get());
        } catch (IllegalArgumentException | ArithmeticException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) {
        for (double d : new double[] {0, -0.0, 1, 100, 0.001, 9.99e-4, 1e7, 9999999.5, 0.1 + 0.2, 2e23, 0x1p-44, 0.125, 2.675, -1234.5,
                Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, -1 / 0.0}) {
            System.out.println(d + " " + (float) d + String.format(" %.2f %10.3e %g %,(012.0f|", d % 1e30, d, d, d % 1e30));
        }
        Random random = new Random(42);
        int digest = 0;
        for (int i = 0; i < 300; i++) {
            double d = i % 3 == 0 ? Math.scalb(1.0, i * 6 - 900) : Double.longBitsToDouble(random.nextLong());
            digest = digest * 31 + (d + " " + Float.intBitsToFloat(random.nextInt()) + (Double.parseDouble("" + d) == d)).hashCode();
        }
        System.out.println(digest + " " + random.nextInt(100) + " " + random.nextDouble() + " " + (float) random.nextGaussian());
        System.out.printf("%d %5d|%-5d|%05d %+d %,d %x %#X %o %c %b %8.3s|%S %2$s %<d %%%n", Long.MIN_VALUE, 1, 2, -3, 4, 1234567, -1, 255, (byte) -1, 'c', null, "string", "up");
        System.out.println(Integer.toString(-255, 16) + Long.toUnsignedString(-1, 7) + Integer.toBinaryString(-8) + Long.toOctalString(-1) + Integer.MIN_VALUE);
        for (String text : new String[] {"12", "-2147483648", "2147483648", "+7", "", "-", "1x", "٤٢", " 1.5e3f ", ".5", "0x1.8p1", "1e", "1.2.3", "-Infinity"}) {
            attempt(() -> Integer.parseInt(text));
            attempt(() -> Long.parseLong(text, 16));
            attempt(() -> Double.parseDouble(text) + " " + Float.valueOf(text));
        }
        attempt(() -> Integer.parseInt(null));
        attempt(() -> Byte.parseByte("200"));
        attempt(() -> String.format("%d", "text"));
        attempt(() -> String.format("%s %s", 1));
        attempt(() -> String.format("%q", 1));
        attempt(() -> Math.addExact(Integer.MAX_VALUE, 1));
        System.out.println(Math.floorMod(-7, 3) + " " + Math.pow(2, 0.5) + " " + Math.pow(1, Double.NaN) + " " + Math.hypot(3, 4) + " " + Math.fma(0.1, 10, -1));
        System.out.printf("%.12f %.12f %.12f %.12f%n", Math.sin(1), Math.exp(1), Math.atan2(1, 2), Math.log10(2) + Math.cbrt(2));
        BigInteger big = BigInteger.ONE;
        for (int i = 1; i <= 60; i++) big = big.multiply(BigInteger.valueOf(i));
        System.out.println(big + " " + big.divide(new BigInteger("123456789012345678901")).toString(36) + " " + big.modPow(big, BigInteger.valueOf(1_000_003)));
        BigDecimal third = BigDecimal.ONE.divide(new BigDecimal("3.00"), 25, RoundingMode.HALF_UP);
        System.out.printf("%s %.3f %,d %s %s%n", third, third, big.shiftRight(200), new BigDecimal("12.50"), BigDecimal.valueOf(1e-9));
    }
}
