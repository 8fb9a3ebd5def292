/** Locks under contention and collection, interrupts, timeouts, and the end of a program. */
public class Threads {
    static final Object LOCK = new Object();
    static int total;
    static final ThreadLocal<int[]> MINE = ThreadLocal.withInitial(() -> new int[1]);

    static void nest(int depth) {
        synchronized (LOCK) {
            if (depth > 0) nest(depth - 1);
            else total += LOCK.hashCode() == LOCK.hashCode() ? 1 : 0;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        nest(1500);
        Thread[] workers = new Thread[4];
        Object[][] shared = {{new Object()}};
        for (int i = 0; i < workers.length; i++) {
            workers[i] = new Thread(() -> {
                for (int k = 0; k < 2000; k++) {
                    synchronized (shared) {
                        shared[0] = new Object[] {k % 50 == 0 ? null : shared[0], new byte[2000]};
                        total++;
                    }
                    MINE.get()[0]++;
                }
                synchronized (shared) { total += MINE.get()[0]; }
            });
            workers[i].start();
        }
        for (Thread worker : workers) worker.join();
        System.out.println(total + " " + MINE.get()[0] + " " + workers[3].getName() + " " + workers[0].getState());

        Thread sleeper = new Thread(() -> {
            try {
                Thread.sleep(100_000);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e.getMessage() + " " + Thread.currentThread().isInterrupted());
            }
        }, "sleeper");
        sleeper.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " " + e));
        sleeper.start();
        sleeper.join(5);
        sleeper.interrupt();
        sleeper.join();
        try { sleeper.start(); } catch (IllegalThreadStateException e) { System.out.println("started twice"); }
        synchronized (LOCK) { LOCK.wait(2); }
        try { LOCK.wait(); } catch (IllegalMonitorStateException e) { System.out.println(e.getMessage()); }

        Thread daemon = new Thread(() -> { while (true) Thread.yield(); });
        daemon.setDaemon(true);
        daemon.start();
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try { main.join(); } catch (InterruptedException e) { return; }
            System.out.println("after " + main.getName());
        }).start();
    }
}
