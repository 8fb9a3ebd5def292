import java.util.function.*;

/** What the methods of `random_faults.py` use, and their caller. They are added at the end. */
public class Generated {
    static class Box { int i; long l; byte b; Box next; int[] cells;
        Box(int i) { this.i = i; }
        int get(int x) { return i + x; } }
    static class Wide extends Box { Wide(int i) { super(i); } int get(int x) { return 100 / (i - x); } }
    static final class Deep extends Wide { Deep(int i) { super(i); }
        synchronized int get(int x) { try { return next.i + super.get(x); } finally { b++; } } }
    static class Oops extends RuntimeException { final int code; Oops(int code) { this.code = code; } }
    static class Late { static int value = ++total; }
    static int total;
    static volatile int shared;

    static int at(int[] a, int i) { return a[i]; }
    static int risky(int x) { if ((x & 7) == 3) throw new Oops(x); return x + total++; }
    static int twice(IntUnaryOperator f, int x) { return f.applyAsInt(f.applyAsInt(x)); }
    static int guarded(Box p, int x) { try { return p.get(x); } catch (ArithmeticException e) { return -x; } }
    static Box box(int k) { return k % 5 == 0 ? null : k % 5 < 3 ? new Box(k) : k % 5 == 3 ? new Wide(k) : new Deep(k); }
    static int[] array(int n) {
        int[] a = n < 0 ? null : new int[n];
        for (int i = 0; i < n; i++) a[i] = i * i - 3;
        return a;
    }

    public static void main(String[] args) {
        int[] numbers = {0, 1, 2, 7, -1, 5, Integer.MAX_VALUE, Integer.MIN_VALUE, 3, 31, 4};
        for (int method = 0; method < METHODS; method++) {
            for (int k = 0; k < 14; k++) {
                int[] a = array(k == 9 ? -1 : k == 4 ? 0 : 6 + k), b = k % 3 == 0 ? a : array(k == 7 ? 2 : 12);
                Box p = box(k == 13 ? 0 : 1 + k % 4), q = k % 4 == 1 ? p : box(k + 2);
                if (p != null) { p.next = q; p.cells = b; }
                Object[] things = k % 6 == 5 ? new Wide[4] : new Object[] {p, "s", a, q};
                StringBuilder line = new StringBuilder().append(method).append('.').append(k).append(' ');
                try {
                    line.append(call(method, numbers[k % 11], numbers[(k * 3 + 1) % 11], a, b, p, q, things));
                } catch (RuntimeException e) {
                    line.append(e.getClass().getName());
                    for (StackTraceElement frame : e.getStackTrace()) {
                        line.append(' ').append(frame.getMethodName()).append(':').append(frame.getLineNumber());
                    }
                }
                long digest = total * 31L + shared;
                for (int[] each : new int[][] {a, b}) if (each != null) for (int v : each) digest = digest * 31 + v;
                for (Box each : new Box[] {p, q}) if (each != null) digest = digest * 31 + each.i + each.l + each.b;
                System.out.println(line.append(' ').append(digest));
            }
        }
    }
}
