/** The test removes each conversion of the form {@code z(-x)}, so that x passes as it is. */
public class Lax {
    static native boolean z(int x);
    static native byte b(int x);
    static native char c(int x);
    static native short s(int x);

    static boolean shared;
    volatile boolean own;

    static boolean toBoolean(int x) { return z(-x); }
    static byte toByte(int x) { return b(-x); }
    static synchronized char toChar(int x) { return c(-x); }
    static short toShort(int x) { return s(-x); }
    static boolean same(boolean x) { return x; }

    static boolean lastOf(int x) {
        boolean last = false;
        for (int i = 0; i < 3; i++) last = i == 2 ? z(-x) : !last;
        return last;
    }

    static int number(boolean x) { return x ? 1 : 0; }

    static void show(int x) {
        StringBuilder line = new StringBuilder();
        int[] results = {number(toBoolean(x)), toByte(x), toChar(x), toShort(x), number(same(z(-x))), number(lastOf(x))};
        for (int each : results) line.append(each).append(' ');

        Lax lax = new Lax();
        shared = z(-x);
        lax.own = z(-x);
        boolean[] flags = new boolean[2];
        flags[0] = z(-x);
        line.append(number(shared)).append(number(lax.own)).append(number(flags[0]));

        // The translator does not follow so many loads, so it must ask which array this is.
        boolean[][][][][][][][][][][][][][][] deepFlags = new boolean[1][1][1][1][1][1][1][1][1][1][1][1][1][1][1];
        byte[][][][][][][][][][][][][][][] deepBytes = new byte[1][1][1][1][1][1][1][1][1][1][1][1][1][1][1];
        deepFlags[0][0][0][0][0][0][0][0][0][0][0][0][0][0][0] = z(-x);
        line.append(number(deepFlags[0][0][0][0][0][0][0][0][0][0][0][0][0][0][0]));
        for (int i = 0; i < 2; i++, deepBytes = new byte[1][1][1][1][1][1][1][1][1][1][1][1][1][1][1]) {
            deepBytes[0][0][0][0][0][0][0][0][0][0][0][0][0][0][0] = b(-x);
            line.append(deepBytes[0][0][0][0][0][0][0][0][0][0][0][0][0][0][0]);
        }

        // Here it knows only once the loop is closed.
        for (int i = 0; i < 2; i++, flags = new boolean[2]) {
            flags[1] = z(-x);
            line.append(number(flags[1]));
        }
        System.out.println(line);
    }

    public static void main(String[] arguments) {
        for (int x : new int[] {0x18180, 0, 1, 2, 3, 255, 256, -1, -2, Integer.MIN_VALUE}) show(x);
        int two = 2;
        System.out.println(toBoolean(two) + " " + toByte(two << 6));
    }
}
