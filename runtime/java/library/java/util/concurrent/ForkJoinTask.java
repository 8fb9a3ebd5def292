package java.util.concurrent;

/** A forked task runs at once, on the thread that forks it. */
public abstract class ForkJoinTask<V> implements Future<V>, java.io.Serializable {
    boolean done;

    public abstract V getRawResult();
    protected abstract void setRawResult(V value);
    protected abstract boolean exec();

    public final ForkJoinTask<V> fork() {
        if (!done && exec()) done = true;
        return this;
    }

    public final V join() { return getRawResult(); }
    public final V invoke() { return fork().join(); }
    public final V get() throws InterruptedException, ExecutionException { return join(); }
    public final V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException { return join(); }
    public final void quietlyComplete() { done = true; }
    public final boolean isDone() { return done; }
    public final boolean isCancelled() { return false; }
    public boolean cancel(boolean interrupt) { return false; }
    public static ForkJoinPool getPool() { return null; }

    public static void invokeAll(ForkJoinTask<?> first, ForkJoinTask<?> second) {
        first.invoke();
        second.invoke();
    }

    public static void invokeAll(ForkJoinTask<?>... tasks) {
        for (ForkJoinTask<?> task : tasks) task.invoke();
    }
}
