package java.util.concurrent;

/** The JDK's uses variable handles. */
public class FutureTask<V> implements RunnableFuture<V> {
    private final Object lock = new Object();
    private final Callable<V> callable;
    private Thread runner;
    private volatile boolean finished, cancelled;
    private V result;
    private Throwable failure;

    public FutureTask(Callable<V> callable) { this.callable = java.util.Objects.requireNonNull(callable); }
    public FutureTask(Runnable action, V result) { this(Executors.callable(action, result)); }

    public boolean isDone() { return finished; }
    public boolean isCancelled() { return cancelled; }
    public void run() { execute(true); }
    protected boolean runAndReset() { return execute(false); }
    protected void set(V value) { finish(value, null, false, false); }
    protected void setException(Throwable exception) { finish(null, exception, false, false); }
    public boolean cancel(boolean interrupt) { return finish(null, null, true, interrupt); }
    protected void done() {}

    private boolean execute(boolean last) {
        synchronized (lock) {
            if (finished || runner != null) return false;
            runner = Thread.currentThread();
        }
        try {
            V value = callable.call();
            if (last) set(value);
        } catch (Throwable exception) {
            setException(exception);
        }
        synchronized (lock) {
            runner = null;
            return !finished;
        }
    }

    private boolean finish(V value, Throwable exception, boolean cancel, boolean interrupt) {
        synchronized (lock) {
            if (finished) return false;
            result = value;
            failure = exception;
            cancelled = cancel;
            finished = true;
            if (interrupt && runner != null) runner.interrupt();
            lock.notifyAll();
        }
        done();
        return true;
    }

    public V get() throws InterruptedException, ExecutionException {
        synchronized (lock) {
            while (!finished) lock.wait();
        }
        if (cancelled) throw new CancellationException();
        if (failure != null) throw new ExecutionException(failure);
        return result;
    }

    public V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long left = unit.toNanos(timeout), end = System.nanoTime() + left;
        synchronized (lock) {
            for (; !finished; left = end - System.nanoTime()) {
                if (left <= 0) throw new TimeoutException();
                TimeUnit.NANOSECONDS.timedWait(lock, left);
            }
        }
        return get();
    }
}
