/** Faults that production compilers have shipped. */
public class Faults {
    static int zero;

    static int fail() { return 1 / zero; }

    /** A handler must see the value that a local had when the exception was thrown. */
    static String earlierValue(int[] data) {
        int stage = 1;
        long wide = 10;
        Object held = "first";
        try {
            stage = 2;
            data[0] = 0;
            stage = 3; wide = 30; held = "third";
            data[1] = 0;
            stage = 4; wide = 40; held = null;
            stage = fail();
        } catch (RuntimeException e) {
            return stage + " " + wide + " " + held;
        }
        return "none";
    }

    static String tryInCatch() {
        String path = "";
        try {
            fail();
        } catch (ArithmeticException outer) {
            try {
                path += "a";
                fail();
                path += "!";
            } catch (ArithmeticException inner) {
                path += inner == outer ? "!" : "b";
            } finally {
                path += "c";
            }
        }
        return path;
    }

    static String wrapAround(int start, int[] data) {
        int trips = 0, down = 0, bytes = 0;
        for (int i = start; i > 0; i += 1 << 28) trips++;
        for (int i = Integer.MIN_VALUE + 5; i < 0; i -= 2) down++;
        for (byte b = 120; b > 0; b++) bytes++;
        try {
            for (int i = 1; i < data.length; i += Integer.MAX_VALUE) data[i]++;
            return "no wrap";
        } catch (ArrayIndexOutOfBoundsException e) {
            return trips + " " + down + " " + bytes + " " + data[1] + " " + e.getMessage();
        }
    }

    static final class Pair {
        int first;
        Pair(int first) { this.first = first; }
    }

    /** Nothing here escapes, yet the checks must fail in order. */
    static int scalar(int size, int index, Object other) {
        int[] local = new int[size];
        Pair pair = index > 5 ? null : new Pair(local[index]);
        return pair.first / size + ((Pair) other).first;
    }

    /** Checks that move out of the loop must not fail before the stores that come first. */
    static void versioned(int[] target, int[] source, Pair pair, int count) {
        for (int i = 0; i < count; i++) {
            target[i] = i + 1;
            target[i] += source[i] + pair.first;
        }
    }

    static int note(String name) { System.out.print(name + " "); return 0; }
    interface Root { int R = note("Root"); default void r() {} }
    interface Bare extends Root { int B = note("Bare"); }
    interface Left extends Bare { int L = note("Left"); default void l() {} }
    interface Right extends Root { int X = note("Right"); default void x() {} }
    interface Alone extends Right { int A = note("Alone"); }
    static class Parent { static { note("Parent"); } }
    static class Child extends Parent implements Left, Right { static { note("Child"); } }

    static String thrown(Runnable action) {
        try {
            action.run();
            return "nothing";
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) {
        for (int[] data : new int[][] {null, new int[1], new int[2]}) System.out.println(earlierValue(data));
        System.out.println(tryInCatch());
        System.out.println(wrapAround(5, new int[4]));
        for (int size = -1; size < 2; size++) {
            for (int index : new int[] {0, 3, 9}) {
                int chosen = size;
                System.out.println(thrown(() -> scalar(chosen, index, "no pair")));
            }
        }
        for (int[] source : new int[][] {null, new int[2], new int[4]}) {
            for (Pair pair : new Pair[] {null, new Pair(10)}) {
                int[] target = new int[3];
                String idle = thrown(() -> versioned(target, source, pair, 0));
                System.out.println(idle + thrown(() -> versioned(target, source, pair, 4)) + target[0] + target[1] + target[2]);
            }
        }
        System.out.println(Alone.A);
        new Child();
        System.out.println(Bare.B);
    }
}
