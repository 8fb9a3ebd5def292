package java.lang;

public class Object {
    public Object() {}

    public final native Class<?> getClass();

    public int hashCode() { return VM.identityHash(this); }

    public boolean equals(Object other) { return this == other; }

    public String toString() { return getClass().getName() + "@" + Integer.toHexString(hashCode()); }

    protected Object clone() throws CloneNotSupportedException {
        if (!(this instanceof Cloneable)) throw new CloneNotSupportedException(getClass().getName());
        return VM.duplicate(this);
    }

    public final void notify() { VM.notifyOn(this, false); }

    public final void notifyAll() { VM.notifyOn(this, true); }

    public final void wait() throws InterruptedException { wait(0, 0); }

    public final void wait(long milliseconds) throws InterruptedException { wait(milliseconds, 0); }

    public final void wait(long milliseconds, int nanoseconds) throws InterruptedException {
        long timeout = Thread.timeout(milliseconds, nanoseconds);
        VM.clearSignal(VM.INTERRUPTED);
        if (VM.holdsLock(this) && Thread.interrupted()) throw new InterruptedException();
        Thread thread = Thread.currentThread();
        thread.timeout = timeout;
        try {
            if (!VM.waitOn(this, timeout) && Thread.interrupted()) throw new InterruptedException();
        } finally {
            thread.timeout = Thread.AWAKE;
        }
    }

    /** Never called. */
    protected void finalize() throws Throwable {}
}
