package java.lang.ref;

/** The collector adds to it at safepoints, so none may come between a read of {@code first} and a write. */
public class ReferenceQueue<T> {
    private static final int PAUSE = 5;

    private volatile Reference<?> first;

    synchronized void add(Reference<?> reference) {
        reference.next = first;
        first = reference;
    }

    @SuppressWarnings("unchecked")
    public synchronized Reference<? extends T> poll() {
        Reference<?> taken = first;
        if (taken == null) return null;
        first = taken.next;
        taken.next = null;
        taken.registered = false;
        return (Reference<? extends T>) taken;
    }

    public Reference<? extends T> remove() throws InterruptedException { return remove(0); }

    public Reference<? extends T> remove(long milliseconds) throws InterruptedException {
        if (milliseconds < 0) throw new IllegalArgumentException("Negative timeout value");
        for (long waited = 0; ; waited += PAUSE) {
            Reference<? extends T> taken = poll();
            if (taken != null || milliseconds != 0 && waited >= milliseconds) return taken;
            Thread.sleep(PAUSE);
        }
    }
}
