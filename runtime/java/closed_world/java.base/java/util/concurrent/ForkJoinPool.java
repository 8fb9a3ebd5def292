package java.util.concurrent;

import java.util.List;

/** {@code invoke} runs a task on the caller's thread. Whatever else is handed in goes to a pool of daemon threads. */
public class ForkJoinPool extends AbstractExecutorService {
    public interface ManagedBlocker {
        boolean block() throws InterruptedException;
        boolean isReleasable();
    }

    public interface ForkJoinWorkerThreadFactory {}

    public static final ForkJoinWorkerThreadFactory defaultForkJoinWorkerThreadFactory = null;
    private static final ForkJoinPool COMMON = new ForkJoinPool(1);

    private final int parallelism;
    private Thread.UncaughtExceptionHandler handler;
    private ExecutorService threads;

    public ForkJoinPool() { this(Runtime.getRuntime().availableProcessors()); }

    public ForkJoinPool(int parallelism) {
        if (parallelism <= 0) throw new IllegalArgumentException();
        this.parallelism = parallelism;
    }

    public ForkJoinPool(int parallelism, ForkJoinWorkerThreadFactory factory, Thread.UncaughtExceptionHandler handler, boolean inOrder) {
        this(parallelism);
        if (factory != null) throw new UnsupportedOperationException("A ForkJoinPool takes no factory of threads");
        this.handler = handler;
    }

    public static ForkJoinPool commonPool() { return COMMON; }
    static ForkJoinPool asyncCommonPool() { return COMMON; }
    static void helpAsyncBlocker(Executor executor, ManagedBlocker blocker) {}
    public static int getCommonPoolParallelism() { return 1; }
    public int getParallelism() { return parallelism; }

    private synchronized ExecutorService threads() {
        if (threads == null) {
            int count = this == COMMON ? Math.max(Runtime.getRuntime().availableProcessors(), 2) : parallelism;
            threads = Executors.newFixedThreadPool(count, action -> {
                Thread thread = new Thread(action, "ForkJoinPool-worker");
                thread.setDaemon(true);
                thread.setUncaughtExceptionHandler(handler);
                return thread;
            });
        }
        return threads;
    }

    public <T> T invoke(ForkJoinTask<T> task) { return task.invoke(); }
    public void execute(Runnable action) { threads().execute(action); }
    public void execute(ForkJoinTask<?> task) { execute((Runnable) task::fork); }

    public <T> ForkJoinTask<T> submit(ForkJoinTask<T> task) {
        execute(task);
        return task;
    }

    public ForkJoinTask<?> submit(Runnable action) { return submit(ForkJoinTask.adapt(action)); }
    public <T> ForkJoinTask<T> submit(Runnable action, T result) { return submit(ForkJoinTask.adapt(action, result)); }
    public <T> ForkJoinTask<T> submit(Callable<T> callable) { return submit(ForkJoinTask.<T>adapt(callable)); }

    public void shutdown() { if (this != COMMON) threads().shutdown(); }
    public List<Runnable> shutdownNow() { return this == COMMON ? List.of() : threads().shutdownNow(); }
    public boolean isShutdown() { return threads().isShutdown(); }
    public boolean isTerminated() { return threads().isTerminated(); }

    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return this != COMMON && threads().awaitTermination(timeout, unit);
    }

    public static void managedBlock(ManagedBlocker blocker) throws InterruptedException {
        while (!blocker.isReleasable() && !blocker.block()) continue;
    }
}
