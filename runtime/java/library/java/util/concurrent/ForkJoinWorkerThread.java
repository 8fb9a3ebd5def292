package java.util.concurrent;

/** The JDK's queues ask whether they run on one, and never do. */
public class ForkJoinWorkerThread extends Thread {
    private ForkJoinWorkerThread() {}

    public ForkJoinPool getPool() { return null; }
    static boolean hasKnownQueuedWork() { return false; }
}
