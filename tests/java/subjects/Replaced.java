import java.lang.ref.WeakReference;

/** Each method has a loop that starts in JET and, after 250 turns, goes on in OPT's code. */
public class Replaced {
    static final int TURNS = 300;

    static class Node {
        int value;
        Node next;

        Node(int value, Node next) { this.value = value; this.next = next; }

        int weight() { return value; }
    }

    static class Late extends Node {
        Late() { super(1, null); }

        int weight() { return -1000; }
    }

    static class Table {
        static final Node[] NODES = new Node[TURNS];

        static {
            for (int i = 0; i < TURNS; i++) NODES[i] = new Node(i, i > 0 ? NODES[i - 1] : null);
        }
    }

    static void show(long value) { System.out.println(value); }

    static void references() {
        Node untouched = new Node(7, null), read = new Node(3, null), written = null;
        for (int i = 0; i < TURNS; i++) written = new Node(i * read.value, written);
        System.gc();
        show(untouched.value + read.value + written.value + written.next.next.value);
    }

    /** More of each kind than there are registers for arguments. */
    static void wideLocals() {
        long a = 1L << 40, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
        double p = 0.5, q = 1, r = 2, s = 3, t = 4, u = 5, v = 6, w = 7, x = 8;
        float y = 9;
        int[] last = {0};
        for (int i = 0; i < TURNS; i++) {
            a += g; b += a; c ^= b; d += c; e -= d; f += e; g += i;
            p += y; q += p; r -= q; s += r; t -= s; u += t; v -= u; w += v; x -= w; y += 0.25f;
            last = new int[] {last[0] + i};
        }
        show(a ^ b ^ c ^ d ^ e ^ f ^ g ^ last[0]);
        show(Double.doubleToLongBits(p + q + r + s + t + u + v + w + x + y));
    }

    static long sum(Node first, long second, Node third, double fourth) {
        return first.value + second + third.value + (long) fourth;
    }

    /** Among the operands is an object whose constructor has yet to run. */
    static void operands(int key) {
        show(sum(new Node(5, null), 1L << 33, new Node(switch (key) {
            case 0 -> 0;
            default -> {
                int total = 0;
                for (int i = 0; i < TURNS; i++) total += new Node(i, null).value;
                yield total;
            }
        }, null), 2.5));
    }

    /** One slot holds a number on the way in and a reference on the way out, and one the reverse. */
    static void reusedSlots() {
        { long number = 0x123456789L; Node node = new Node(1, null); show(number + node.value); }
        Node found;
        int count;
        int i = 0;
        do { found = new Node(i, null); count = 8 * i + 1; } while (++i < TURNS);
        System.gc();
        show(found.value + count);
    }

    synchronized void monitors(Object outer, Object inner) {
        int total = 0;
        synchronized (outer) {
            for (int i = 0; i < TURNS; i++) {
                synchronized (inner) {
                    total += new Node(i, null).value;
                    if (i == TURNS - 10) show(Thread.holdsLock(this) && Thread.holdsLock(outer) && Thread.holdsLock(inner) ? 1 : 0);
                }
            }
        }
        show(Thread.holdsLock(outer) || Thread.holdsLock(inner) ? -1 : total);
    }

    static synchronized void throwsWithLocks(Object lock, int[] values) {
        synchronized (lock) {
            for (int i = 0; ; i++) values[i] = new Node(i, null).value;
        }
    }

    synchronized void throwsFromItsOwnLock(int[] values) {
        for (int i = 0; ; i++) values[i] = new Node(i, null).value;
    }

    static int quotient(int i) { return 1000 / (i % 7 * (TURNS - 20 - i)); }

    static void handlers() {
        Node seen = null, kept = new Node(11, null);
        int caught = 0, i = 0;
        try {
            for (; ; i++) {
                try {
                    seen = new Node(i, seen);
                    seen.value += quotient(i);
                } catch (ArithmeticException e) {
                    caught += seen.value;
                }
                if (i == TURNS) seen = null;
                seen.value++;
            }
        } catch (NullPointerException e) {
            show(seen == null ? caught : -1);
        } finally {
            System.gc();
            show(i + kept.value);
        }
    }

    static void traces() {
        try {
            for (int i = 1; ; i += 7) quotient(i == 7 * TURNS + 1 ? 0 : i);
        } catch (ArithmeticException e) {
            for (StackTraceElement frame : e.getStackTrace()) System.out.println(frame);
        }
    }

    /** The inner loop is replaced first, and then the outer one around it. */
    static long nest(int[] row) {
        long total = 0;
        outer:
        for (int i = 0; i < TURNS; i++) {
            for (int j = 0; j < 3; j++) {
                if (i == TURNS - 9) continue outer;
                if (i == TURNS - 2) return total;
                total += row[j] += i;
            }
        }
        return -1;
    }

    static void classLoading() {
        Node node = new Node(2, null);
        int total = 0;
        for (int i = 0; i < TURNS; i++) {
            total += node.weight();
            if (i == TURNS - 20) node = late();
        }
        show(total);
    }

    static Node late() { return new Late(); }

    /** A path that never ran is left to JET, until it has become hot itself. */
    static void phases() {
        long total = 0;
        for (int i = 0; i < 3 * TURNS; i++) total += i < TURNS ? i : Math.max(i, 500);
        show(total);
    }

    /** JET's frame must not keep what the loop has let go of. */
    static void dropped() {
        Node node = new Node(0, null);
        WeakReference<Node> weak = null;
        for (int i = 0; i < TURNS; i++) {
            if (i % 20 == 0) System.gc();
            if (i < 260) weak = new WeakReference<>(node);
            else node = new Node(i, null);
            if (weak.get() == null) { show(node.value > 0 ? 1 : 0); return; }
        }
        show(-1);
    }

    static void work(long[] results, int me) {
        Node list = null;
        for (int i = 0; i < TURNS; i++) {
            list = new Node(i + me, i % 4 == 0 ? null : list);
            synchronized (results) { results[0] += list.value; }
        }
    }

    static void threads() throws InterruptedException {
        long[] results = {0};
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            int me = i;
            (threads[i] = new Thread() { public void run() { work(results, me); } }).start();
        }
        for (Thread thread : threads) thread.join();
        show(results[0]);
    }

    public static void main(String[] arguments) throws InterruptedException {
        references();
        if (arguments.length > 0) return;
        show(Table.NODES[TURNS - 1].next.value);
        wideLocals();
        operands(1);
        reusedSlots();
        Replaced self = new Replaced();
        Object lock = new Object();
        self.monitors(lock, new Object());
        try { throwsWithLocks(lock, new int[TURNS]); } catch (RuntimeException e) { System.out.println(e); }
        try { self.throwsFromItsOwnLock(new int[TURNS]); } catch (RuntimeException e) { System.out.println(e); }
        show(Thread.holdsLock(lock) || Thread.holdsLock(self) || Thread.holdsLock(Replaced.class) ? 1 : 0);
        handlers();
        traces();
        show(nest(new int[3]));
        classLoading();
        phases();
        dropped();
        threads();
    }
}
