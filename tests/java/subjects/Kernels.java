/** Loops that OPT reshapes, on arrays that overlap or end early and with counters that wrap. */
public class Kernels {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    static final int[] EDGES = {0, 1, 2, 5, 22, 23, 24, 40, -1, MAX, MAX - 1, MIN, MIN + 1, 1 << 30};
    static final int KERNELS = 10;

    static int carried(int[] a, int[] b, int from, int to) {
        int i = from;
        for (; i < to; i++) a[i] = 3 * a[i - 1] + b[i];
        return i;
    }

    static int overwritten(int[] a, int[] b, int from, int to) {
        for (int i = from; i >= to; i--) {
            a[i] += a[i + 1];
            b[i] ^= i;
        }
        return 0;
    }

    static int strided(int[] a, int[] b, int first, int stride) {
        int sum = 0;
        for (int k = 0; k < b.length / 2; k++) sum += a[k * stride + first] - b[k * stride + first + 1];
        return sum;
    }

    static int inclusive(int[] a, int[] b, int from, int to) {
        for (int i = from; i <= to; i++) a[i - from] += b[i - from];
        return 0;
    }

    static int switched(int[] a, int[] b, int flag, int to) {
        for (int i = 0; i < to; i++) if (flag > 1) a[i] += 2; else b[i] ^= a[i];
        return 0;
    }

    static int sums(int from, int to) {
        int sum = 0, last = 7, i = to - (from & 63);
        for (; i < to; i++) { sum += 3 * i; last = i; }
        return sum * 31 + last + i;
    }

    static int few(int[] a, int[] b, int from) {
        for (int i = 0; i < 4; i++) a[from + i] = b[from + 3 - i] + i;
        return 0;
    }

    static int caught(int[] a, int[] b, int from, int step) {
        int i = from, k = 0;
        try {
            for (; k < 30; k++, i += step) a[4 * i + 2 * k] = b[k];
        } catch (RuntimeException e) {
            return i * 31 + k;
        }
        return -1;
    }

    /** The collector runs between two iterations. */
    static int linked(int[] a, int to) {
        int[][] rows = new int[12][];
        rows[0] = a;
        for (int i = 1; i < rows.length; i++) rows[i] = rows[i - 1];
        for (int i = 1; i < 6; i++) rows[2 * i] = new int[] {rows[2 * i - 2][to & 1], i};
        return rows[10][0] + rows[11].length;
    }

    static int whole(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
        for (int i = 1; i < b.length; i++) b[i] += b[i - 1];
        return 0;
    }

    static int run(int kernel, int[] a, int[] b, int x, int y) {
        try {
            switch (kernel) {
                case 0: return carried(a, b, x, y);
                case 1: return overwritten(a, b, x, y);
                case 2: return strided(a, b, x, y);
                case 3: return inclusive(a, b, x, y);
                case 4: return switched(a, b, x, y);
                case 5: return sums(x, y);
                case 6: return few(a, b, x);
                case 7: return caught(a, b, x, y);
                case 8: return linked(a, y);
                default: return whole(a, b);
            }
        } catch (RuntimeException e) {
            return e instanceof ArrayIndexOutOfBoundsException ? e.getMessage().hashCode() : e instanceof NullPointerException ? 1 : 2;
        }
    }

    static int[] filled(int length) {
        int[] values = new int[length];
        for (int i = 0; i < length; i++) values[i] = i * i - 50;
        return values;
    }

    public static void main(String[] arguments) {
        for (int kernel = 0; kernel < KERNELS; kernel++) {
            long hash = 0;
            for (int x : EDGES) for (int y : EDGES) for (int shape = 0; shape < 4; shape++) {
                int[] a = filled(24), b = shape == 0 ? a : shape == 1 ? null : filled(13 * shape - 9);
                hash = hash * 31 + run(kernel, a, b, x, y);
                for (int i = 0; i < 17; i++) hash = hash * 31 + a[i] + a[i + 7] + (b == null ? 0 : b[i]);
            }
            System.out.println(hash);
        }
    }
}
