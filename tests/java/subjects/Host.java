public class Host {
    static int calls;
    static int twice(int n) { return 2 * n; }
    static long pick(long n) { return n; }
    static double pick(double n) { return n; }
    static char next(char c) { return (char) (c + 1); }
    static boolean not(boolean b) { return !b; }
    static int count() { return ++calls; }
    static int divide(int a, int b) { return a / b; }
    static String all(String a, int b, String c, long d, byte e, short f, String g, float h, String i) {
        return a + b + c + d + e + f + g + (int) h + i;
    }
    static int sum(int n) { int s = 0; for (int i = 0; i < n; i++) s += twice(i); return s; }

    static void collect() { System.gc(); }
    static int cold(int[] a, int[] b, int[] c, int[] d, int[] e, int[] f, int[] g, double x, int[] h) {
        return a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0] + (int) x;
    }
    static int[] box(int n) { return new int[] {n}; }
    static int callCold() { return cold(box(1), box(2), box(4), box(8), box(16), box(32), box(64), 256, box(128)); }

    static class Shape { int sides() { return 1; } }
    static class Late extends Shape { int sides() { return 100; } }
    static int measure(Shape shape) { return shape.sides(); }
    static int early() { int s = 0; for (int i = 0; i < 50; i++) s += measure(new Shape()); return s; }
    static int late() { return measure(new Late()); }
}
