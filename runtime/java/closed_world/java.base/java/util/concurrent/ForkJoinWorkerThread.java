package java.util.concurrent;

/** The JDK's queues ask whether they run on one, and never do. */
public class ForkJoinWorkerThread extends Thread {
    final ForkJoinPool pool = null;

    private ForkJoinWorkerThread() {}

    public ForkJoinPool getPool() { return pool; }
    static boolean hasKnownQueuedWork() { return false; }
}
