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
    public final void quietlyCompleteRoot() { getRoot().quietlyComplete(); }
    public final CountedCompleter<?> getRoot() { return completer == null ? this : completer.getRoot(); }
    public final int decrementPendingCountUnlessZero() { return pending == 0 ? 0 : pending--; }
    public final CountedCompleter<?> firstComplete() { return decrementPendingCountUnlessZero() == 0 ? this : null; }

    public final CountedCompleter<?> nextComplete() {
        if (completer != null) return completer.firstComplete();
        quietlyComplete();
        return null;
    }

    public final boolean compareAndSetPendingCount(int from, int to) {
        boolean matches = pending == from;
        if (matches) pending = to;
        return matches;
    }

    public void complete(T value) {
        setRawResult(value);
        onCompletion(this);
        quietlyComplete();
        if (completer != null) completer.tryComplete();
    }

    public void completeExceptionally(Throwable exception) {
        super.completeExceptionally(exception);
        if (completer != null) completer.completeExceptionally(exception);
    }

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
            if (task.completer == null) task.quietlyComplete();
        }
    }
}
