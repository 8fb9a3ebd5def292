"""JET's short cuts give what `java` gives, at the edges of their ranges."""

from support import java

DIVISORS = (2, 3, 7, 10, 16, 641, 1000000007, 2**30, 2**30 + 1, 2**31 - 1, 1, -1, -4, -(2**31))
MAIN = """
    static final long[] NUMBERS = {0, 1, -1, 6, -7, 15, -16, 641, -1000000007, 2000000014,
        Integer.MIN_VALUE, Integer.MIN_VALUE + 1, Integer.MAX_VALUE, 0x123456789abcdefL,
        Long.MIN_VALUE, Long.MIN_VALUE + 1, Long.MAX_VALUE, Long.MAX_VALUE - 1};
    static final double[] REALS = {0.0, -0.0, 2.25, -1, Double.NaN, Double.NEGATIVE_INFINITY};

    static void show(long value) { System.out.println(value); }

    public static void main(String[] arguments) {
        for (long a : NUMBERS) {
            divide(a, (int) a);
            for (long b : NUMBERS) show(order(a, b) + 64 * extremes(a, b, (int) a, (int) b));
        }
        for (double a : REALS) {
            show(Double.doubleToLongBits(Math.sqrt(a) + 1 / Math.abs(a) + Math.abs((float) a)));
            for (double b : REALS) show(order(a, b) + 64 * order((float) a, (float) b));
        }
        show(pinned(new int[] {1, 2, 3, 4}, 2.5, 3));
    }

    static long extremes(long a, long b, int c, int d) {
        long wide = Math.min(a, b) * 3 + Math.max(a, b) * 5 + Math.abs(a);
        return wide + Math.min(c, d) * 7L + Math.max(c, d) * 11L + Math.abs(c);
    }

    /** The runtime is called while locals are in registers: it moves objects, and C uses them. */
    static long pinned(int[] values, double real, long sum) {
        for (int i = 0; i < 20; i++) {
            int[] old = values;
            values = new int[] {old[1], old[2], old[3], old[0] + i++ + i};
            real = real % 1.75 + real + values[3];
            sum += sum * values[i & 3] + old[0];
        }
        return sum + (long) real + values[0];
    }
"""


def test_constant_divisors_comparisons_and_locals_in_registers():
    quotients = "".join(
        f"show(a / {d}); show(a % {d}); show(b / {d}); show(b % {d});" for d in DIVISORS
    )
    operators = ("<", "<=", ">", ">=", "==", "!=")
    tests = " | ".join(f"(a {each} b ? {1 << bit} : 0)" for bit, each in enumerate(operators))
    orders = (
        f"static int order({t} a, {t} b) {{ return {tests}; }}" for t in ("long", "float", "double")
    )
    methods = f"static void divide(long a, int b) {{ {quotients} }} {''.join(orders)}"
    program = java.from_text("Edges", f"public class Edges {{ {MAIN} {methods} }}")
    program.check("jet", stress=3)
