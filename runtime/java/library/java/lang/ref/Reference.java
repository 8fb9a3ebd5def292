package java.lang.ref;

/** The collector knows the three fields, and their order. It clears and enqueues all but soft references. */
public abstract class Reference<T> {
    private volatile T referent;
    private volatile ReferenceQueue<? super T> queue;
    volatile Reference<?> next;

    Reference(T referent, ReferenceQueue<? super T> queue) {
        this.referent = referent;
        this.queue = queue;
    }

    public T get() { return referent; }
    public void clear() { referent = null; }
    public final boolean refersTo(T object) { return referent == object; }

    public boolean enqueue() {
        referent = null;
        ReferenceQueue<? super T> target = queue;
        queue = null;
        if (target != null) target.add(this);
        return target != null;
    }

    /** The compiler cannot see that a native method ignores its argument. */
    public static void reachabilityFence(Object object) { VM.move(object, 0, object, 0, 0); }
}
