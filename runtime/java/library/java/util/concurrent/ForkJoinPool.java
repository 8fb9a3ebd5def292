package java.util.concurrent;

/** Runs each task on the thread that hands it in. */
public class ForkJoinPool {
    private static final ForkJoinPool COMMON = new ForkJoinPool();

    public interface ManagedBlocker {
        boolean block() throws InterruptedException;
        boolean isReleasable();
    }

    public ForkJoinPool() {}
    public ForkJoinPool(int parallelism) {}

    public static ForkJoinPool commonPool() { return COMMON; }
    public static int getCommonPoolParallelism() { return 1; }
    public int getParallelism() { return 1; }
    public <T> T invoke(ForkJoinTask<T> task) { return task.invoke(); }
    public void shutdown() {}

    public static void managedBlock(ManagedBlocker blocker) throws InterruptedException {
        while (!blocker.isReleasable() && !blocker.block()) continue;
    }
}
