/** Loops over arrays of each kind, at every short length, aliased, and while the collector runs. */
public class Loops {
    static void add(int[] a, int[] b, int from, int n) { for (int i = 0; i < n; i++) a[i + from] += b[i] * 3 + i; }
    static void scale(double[] a, double[] b, double k, int n) { for (int i = 0; i < n; i++) a[i] += k * b[i]; }
    static void mix(byte[] a, byte[] b, int n) { for (int i = 0; i < n; i++) a[i] = (byte) ((a[i] & 255) + (b[i] & 255) + 1 >> 1); }
    static void widen(long[] a, char[] b, int n) { for (int i = n - 1; i >= 0; i--) a[i] += b[i]; }
    static void clamp(float[] a, int[] b, int n) { for (int i = 0; i < n; i++) a[i] = b[i] > 7 ? a[i] * 0.5f : b[i]; }
    static int largest(int[] a, int n) { int m = 0; for (int i = 0; i < n; i++) m = Math.max(m, a[i]); return m; }
    static float ordered(float[] a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] / 3; return s; }

    /** The vector loop's constants are alive while the outer loop allocates. */
    static int whileCollecting(int[] a) {
        int total = 0;
        for (int round = 0; round < 20000; round++) {
            int[] b = new int[a.length];
            for (int i = 0; i < a.length; i++) b[i] = (a[i] ^ 0x5a5a5a) + 77;
            total += b[round % b.length];
        }
        return total;
    }

    public static void main(String[] args) {
        int size = 140;
        int[] ints = new int[size], more = new int[size];
        double[] doubles = new double[size];
        float[] floats = new float[size];
        byte[] bytes = new byte[size], others = new byte[size];
        char[] chars = new char[size];
        long[] longs = new long[size];
        long hash = 0;
        for (int n = 0; n < size + 2; n++) {
            for (int i = 0; i < size; i++) {
                more[i] = (i * 7919 + n) % 23;
                others[i] = (byte) (chars[i] = (char) (i * 40503 + n));
                doubles[i] = i / 4.0;
            }
            try {
                scale(doubles, doubles, 0.3, n);
                mix(bytes, others, n);
                widen(longs, chars, n);
                clamp(floats, more, n);
                add(ints, more, 0, n);
                hash += largest(ints, n) + Float.floatToIntBits(ordered(floats, n));
                add(ints, ints, n % 11, n);
            } catch (ArrayIndexOutOfBoundsException e) {
                hash++;
            }
            for (int i = 0; i < size; i++)
                hash = hash * 31 + ints[i] + bytes[i] + longs[i] + Float.floatToIntBits(floats[i]) + Double.doubleToLongBits(doubles[i]);
        }
        System.out.println(hash);
        System.out.println(whileCollecting(java.util.Arrays.copyOf(ints, 1000)));
    }
}
