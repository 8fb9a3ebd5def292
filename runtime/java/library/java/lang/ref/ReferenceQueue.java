package java.lang.ref;

/** The collector adds to it at safepoints, so none may come between a read of {@code first} and a write. */
public class ReferenceQueue<T> {
    private volatile Reference<?> first;

    synchronized void add(Reference<?> reference) {
        reference.next = first;
        first = reference;
        VM.announceEnqueued();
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
        long limit = Math.min(milliseconds, 1L << 42) * 1_000_000, end = System.nanoTime() + limit;
        for (long left = limit; ; left = limit == 0 ? 0 : end - System.nanoTime()) {
            VM.clearSignal(VM.ENQUEUED);
            Reference<? extends T> taken = poll();
            if (taken != null || limit != 0 && left <= 0) return taken;
            if (Thread.interrupted()) throw new InterruptedException();
            VM.await(VM.ENQUEUED, left);
        }
    }
}
