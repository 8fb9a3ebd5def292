package java.lang.ref;

/** The collector knows the three fields, and their order. It clears and enqueues references. */
public abstract class Reference<T> {
    private volatile T referent;
    private volatile ReferenceQueue<? super T> queue;
    volatile Reference<?> next;
    /** Whether it was made with a queue, and has not been taken out of it again. */
    volatile boolean registered;

    Reference(T referent, ReferenceQueue<? super T> queue) {
        this.referent = referent;
        this.queue = queue;
        registered = queue != null;
    }

    public T get() { return referent; }
    public void clear() { referent = null; }
    public final boolean refersTo(T object) { return referent == object; }
    public boolean isEnqueued() { return queue == null && registered; }
    protected Object clone() throws CloneNotSupportedException { throw new CloneNotSupportedException(); }

    public boolean enqueue() {
        referent = null;
        ReferenceQueue<? super T> target = queue;
        if (target == null) return false;
        synchronized (target) {
            if (queue == null) return false;
            queue = null;
            target.add(this);
        }
        return true;
    }

    /** The compiler cannot see that a native method ignores its argument. */
    public static void reachabilityFence(Object object) { VM.move(object, 0, object, 0, 0); }
}
