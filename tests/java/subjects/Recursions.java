/** Threads that neither loop nor allocate must still stop for a collection. */
public class Recursions {
    static volatile boolean stop;
    static volatile int started;
    static final RuntimeException THROWN = new RuntimeException();

    interface Step { Object take(Step next, int depth, Object kept); }

    static int direct(int depth) { return stop || depth == 0 ? 1 : direct(depth - 1) | direct(depth - 1); }

    static Object indirect(Step next, int depth, Object kept) {
        if (stop || depth == 0) return kept;
        return next.take(next, depth - 1, next.take(next, depth - 1, kept));
    }

    static int counted(int depth) {
        int found = 1;
        for (int i = 0; i < 3 && depth > 0 && !stop; i++) found |= counted(depth - 1);
        return found;
    }

    /** It never returns. */
    static void throwing(int depth) {
        if (stop || depth == 0) throw THROWN;
        try { throwing(depth - 1); } finally { throwing(depth - 1); }
    }

    static void collectDuring(Runnable work) throws InterruptedException {
        stop = false;
        int before = started;
        Thread thread = new Thread(() -> { started++; work.run(); });
        thread.start();
        while (started == before) Thread.sleep(1);
        for (int i = 0; i < 5; i++) { Thread.sleep(20); System.gc(); }
        stop = true;
        thread.join();
    }

    public static void main(String[] arguments) throws InterruptedException {
        collectDuring(() -> System.out.println(direct(60)));
        collectDuring(() -> System.out.println(indirect(Recursions::indirect, 60, new String("kept"))));
        collectDuring(() -> System.out.println(counted(60)));
        collectDuring(() -> {
            try { throwing(60); } catch (RuntimeException e) { System.out.println(e == THROWN); }
        });
    }
}
