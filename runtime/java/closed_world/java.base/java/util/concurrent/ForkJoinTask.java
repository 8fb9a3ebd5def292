package java.util.concurrent;

import java.util.Collection;

/** A forked task runs at once, on the thread that forks it. Only one that is handed to a pool is ever waited for. */
public abstract class ForkJoinTask<V> implements Future<V>, java.io.Serializable {
    private volatile boolean done, awaited;
    private Throwable failure;

    public abstract V getRawResult();
    protected abstract void setRawResult(V value);
    protected abstract boolean exec();

    public final ForkJoinTask<V> fork() {
        try {
            if (!done && exec()) quietlyComplete();
        } catch (Throwable exception) {
            completeExceptionally(exception);
        }
        return this;
    }

    public final void quietlyComplete() {
        done = true;
        if (awaited) {
            synchronized (this) { notifyAll(); }
        }
    }

    public void complete(V value) {
        setRawResult(value);
        quietlyComplete();
    }

    public void completeExceptionally(Throwable exception) {
        if (!done) failure = exception;
        quietlyComplete();
    }

    public boolean cancel(boolean interrupt) {
        completeExceptionally(new CancellationException());
        return isCancelled();
    }

    /** Whether it is done within so many nanoseconds. */
    private synchronized boolean await(long left) throws InterruptedException {
        awaited = true;
        for (long end = System.nanoTime() + left; !done && left > 0; left = end - System.nanoTime()) {
            wait(left / 1_000_000 + 1);
        }
        return done;
    }

    public final void quietlyJoin() {
        boolean interrupted = false;
        while (!done) {
            try {
                await(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) Thread.currentThread().interrupt();
    }

    public final V join() {
        quietlyJoin();
        if (failure instanceof RuntimeException exception) throw exception;
        if (failure instanceof Error error) throw error;
        if (failure != null) throw new RuntimeException(failure);
        return getRawResult();
    }

    public final V get() throws InterruptedException, ExecutionException {
        await(Long.MAX_VALUE);
        if (failure != null && !isCancelled()) throw new ExecutionException(failure);
        return join();
    }

    public final V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!await(unit.toNanos(timeout))) throw new TimeoutException();
        return get();
    }

    public final V invoke() { return fork().join(); }
    public final void quietlyInvoke() { fork().quietlyJoin(); }
    public final boolean isDone() { return done; }
    public final boolean isCancelled() { return getException() instanceof CancellationException; }
    public final boolean isCompletedNormally() { return done && failure == null; }
    public final boolean isCompletedAbnormally() { return getException() != null; }
    public final Throwable getException() { return done ? failure : null; }
    public boolean tryUnfork() { return false; }

    public void reinitialize() {
        done = false;
        failure = null;
    }

    /** {@code CompletableFuture} claims its steps with the tag. */
    private short tag;

    public final synchronized boolean compareAndSetForkJoinTaskTag(short from, short to) {
        boolean matches = tag == from;
        if (matches) tag = to;
        return matches;
    }

    public static ForkJoinPool getPool() { return null; }
    public static boolean inForkJoinPool() { return false; }
    public static int getQueuedTaskCount() { return 0; }
    public static void helpQuiesce() {}

    /** Enough to tell a task that splitting further gains nothing. */
    public static int getSurplusQueuedTaskCount() { return Integer.MAX_VALUE; }

    public static void invokeAll(ForkJoinTask<?> first, ForkJoinTask<?> second) {
        first.invoke();
        second.invoke();
    }

    public static void invokeAll(ForkJoinTask<?>... tasks) {
        for (ForkJoinTask<?> task : tasks) task.invoke();
    }

    public static <T extends ForkJoinTask<?>> Collection<T> invokeAll(Collection<T> tasks) {
        for (T task : tasks) task.invoke();
        return tasks;
    }

    public static ForkJoinTask<?> adapt(Runnable action) { return adapt(action, null); }
    public static <T> ForkJoinTask<T> adapt(Runnable action, T result) { return adapt(Executors.callable(action, result)); }
    public static <T> ForkJoinTask<T> adapt(Callable<? extends T> callable) { return new Adapter<T>(callable); }

    private static final class Adapter<T> extends RecursiveTask<T> {
        private final Callable<? extends T> callable;

        Adapter(Callable<? extends T> callable) { this.callable = java.util.Objects.requireNonNull(callable); }

        protected T compute() {
            try {
                return callable.call();
            } catch (RuntimeException unchecked) {
                throw unchecked;
            } catch (Exception checked) {
                throw new RuntimeException(checked);
            }
        }
    }
}
