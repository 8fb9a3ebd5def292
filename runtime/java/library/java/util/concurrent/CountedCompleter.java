package java.util.concurrent;

/** For one thread, as {@code ForkJoinTask} is. */
public abstract class CountedCompleter<T> extends ForkJoinTask<T> {
    private final CountedCompleter<?> completer;
    private int pending;

    protected CountedCompleter() { this(null); }
    protected CountedCompleter(CountedCompleter<?> completer) { this(completer, 0); }

    protected CountedCompleter(CountedCompleter<?> completer, int pending) {
        this.completer = completer;
        this.pending = pending;
    }

    public abstract void compute();
    public void onCompletion(CountedCompleter<?> caller) {}
    public T getRawResult() { return null; }
    protected void setRawResult(T value) {}
    public final CountedCompleter<?> getCompleter() { return completer; }
    public final int getPendingCount() { return pending; }
    public final void setPendingCount(int count) { pending = count; }
    public final void addToPendingCount(int change) { pending += change; }
    public final void tryComplete() { finish(true); }
    public final void propagateCompletion() { finish(false); }

    protected final boolean exec() {
        compute();
        return false;
    }

    private void finish(boolean announce) {
        for (CountedCompleter<?> task = this, caller = this; task != null; caller = task, task = task.completer) {
            if (task.pending > 0) {
                task.pending--;
                return;
            }
            if (announce) task.onCompletion(caller);
            if (task.completer == null) task.done = true;
        }
    }
}
