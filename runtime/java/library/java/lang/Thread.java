package java.lang;

import java.util.concurrent.ThreadFactory;

public class Thread implements Runnable {
    public static final int MIN_PRIORITY = 1, NORM_PRIORITY = 5, MAX_PRIORITY = 10;
    static final long AWAKE = -1;

    public enum State { NEW, RUNNABLE, BLOCKED, WAITING, TIMED_WAITING, TERMINATED }

    @FunctionalInterface
    public interface UncaughtExceptionHandler {
        void uncaughtException(Thread thread, Throwable exception);
    }

    /** From JDK 21. A virtual thread is a daemon like any other. */
    public interface Builder {
        Builder name(String name);
        Builder name(String prefix, long start);
        Thread unstarted(Runnable task);

        default ThreadFactory factory() { return this::unstarted; }

        default Thread start(Runnable task) {
            Thread thread = unstarted(task);
            thread.start();
            return thread;
        }

        interface OfVirtual extends Builder {
            OfVirtual name(String name);
            OfVirtual name(String prefix, long start);
        }

        interface OfPlatform extends Builder {
            OfPlatform name(String name);
            OfPlatform name(String prefix, long start);
            OfPlatform daemon(boolean on);

            default OfPlatform daemon() { return daemon(true); }
        }
    }

    private static final class Plan implements Builder.OfVirtual, Builder.OfPlatform {
        private final boolean virtual;
        private boolean daemon;
        private String name;
        private long number = -1;

        Plan(boolean virtual) {
            this.virtual = virtual;
            daemon = virtual || currentThread().daemon;
            name = virtual ? "" : null;
        }

        public Plan name(String whole) { return name(whole, -1); }

        public Plan name(String prefix, long start) {
            name = prefix;
            number = start;
            return this;
        }

        public Plan daemon(boolean on) {
            daemon = on;
            return this;
        }

        public synchronized Thread unstarted(Runnable task) {
            Thread thread = name == null ? new Thread(task) : new Thread(task, number < 0 ? name : name + number++);
            thread.daemon = daemon;
            thread.virtual = virtual;
            return thread;
        }
    }

    public static Builder.OfVirtual ofVirtual() { return new Plan(true); }
    public static Builder.OfPlatform ofPlatform() { return new Plan(false); }
    public static Thread startVirtualThread(Runnable task) { return ofVirtual().start(task); }

    private static int anonymousThreads, userThreads;
    private static long lastId;
    static volatile InheritableThreadLocal<?> inheritable;
    private static volatile UncaughtExceptionHandler defaultHandler;

    private final long tid = nextId(), stackSize;
    private final Runnable target;
    private volatile String name;
    private int priority = NORM_PRIORITY;
    private boolean daemon, counted, virtual;
    private volatile boolean started, ended, interrupted, permitted;
    /** The runtime's thread, or 0. */
    private volatile long handle;
    private volatile UncaughtExceptionHandler handler;
    /** Of the wait in progress: 0 for none, or {@code AWAKE}. */
    volatile long timeout = AWAKE;
    Object[] locals;
    /** {@code LockSupport} finds it by name. */
    volatile Object parkBlocker;
    /** JDK 17's {@code Striped64} looks for it. */
    int threadLocalRandomProbe;

    public Thread() { this((Runnable) null); }
    public Thread(Runnable target) { this(target, "Thread-" + nextNumber()); }
    public Thread(String name) { this(null, null, name, 0); }
    public Thread(Runnable target, String name) { this(null, target, name, 0); }
    public Thread(ThreadGroup group, Runnable target) { this(target); }
    public Thread(ThreadGroup group, String name) { this(name); }
    public Thread(ThreadGroup group, Runnable target, String name) { this(target, name); }

    public Thread(ThreadGroup group, Runnable target, String name, long stackSize) {
        if (name == null) throw new NullPointerException("name cannot be null");
        this.target = target;
        this.name = name;
        this.stackSize = stackSize;
        daemon = currentThread().daemon;
        priority = currentThread().priority;
        for (InheritableThreadLocal<?> each = inheritable; each != null; each = each.older) each.passTo(this);
    }

    /** For a thread that the runtime started. */
    private Thread(boolean adopted) {
        target = null;
        name = "main";
        stackSize = 0;
        started = true;
        adopt();
    }

    private static synchronized long nextId() { return ++lastId; }
    private static synchronized int nextNumber() { return anonymousThreads++; }

    private static synchronized void countUserThreads(int change) {
        userThreads += change;
        Thread.class.notifyAll();
    }

    static synchronized void awaitUserThreads() {
        while (userThreads > 0) {
            VM.clearSignal(VM.INTERRUPTED);
            VM.waitOn(Thread.class, 0);
        }
    }

    public static Thread currentThread() {
        Thread thread = VM.currentThread();
        return thread != null ? thread : new Thread(true);
    }

    public void run() {
        if (target != null) target.run();
    }

    public synchronized void start() {
        if (started) throw new IllegalThreadStateException();
        started = true;
        counted = !daemon;
        if (counted) countUserThreads(1);
        try {
            VM.startThread(this, stackSize);
        } catch (OutOfMemoryError error) {
            end();
            throw error;
        }
    }

    void startDaemon() {
        daemon = true;
        start();
    }

    void adopt() {
        handle = VM.attach(this);
        if (permitted) signal(VM.PERMITTED);
    }

    void signal(int signal) {
        if (signal == VM.PERMITTED) permitted = true;
        long thread = handle;
        if (thread != 0) VM.signal(thread, signal);
    }

    void report(Throwable exception) { report(handler != null ? handler : defaultHandler, exception); }

    void report(UncaughtExceptionHandler chosen, Throwable exception) {
        try {
            if (chosen != null) {
                chosen.uncaughtException(this, exception);
            } else {
                System.err.print("Exception in thread \"" + name + "\" ");
                exception.printStackTrace(System.err);
            }
        } catch (Throwable ignored) {
            // As in the JVM, there is nobody left to tell.
        }
    }

    synchronized void end() {
        handle = 0;
        locals = null;
        ended = true;
        notifyAll();
        if (counted) countUserThreads(-1);
    }

    synchronized void awaitEnd() {
        while (isAlive()) {
            VM.clearSignal(VM.INTERRUPTED);
            VM.waitOn(this, 0);
        }
    }

    /** In nanoseconds, and about a century at most. */
    static long timeout(long milliseconds, int nanoseconds) {
        if (milliseconds < 0) throw new IllegalArgumentException("timeout value is negative");
        if (nanoseconds < 0 || nanoseconds > 999_999) {
            throw new IllegalArgumentException("nanosecond timeout value out of range");
        }
        return Math.min(milliseconds, 1L << 42) * 1_000_000 + nanoseconds;
    }

    public static void sleep(java.time.Duration time) throws InterruptedException {
        if (!time.isNegative()) sleep(time.toMillis(), time.getNano() % 1_000_000);
    }

    public static void sleep(long milliseconds) throws InterruptedException { sleep(milliseconds, 0); }

    public static void sleep(long milliseconds, int nanoseconds) throws InterruptedException {
        long left = timeout(milliseconds, nanoseconds), end = System.nanoTime() + left;
        Thread thread = currentThread();
        for (; ; left = end - System.nanoTime()) {
            VM.clearSignal(VM.INTERRUPTED);
            if (interrupted()) throw new InterruptedException("sleep interrupted");
            if (left <= 0) return;
            thread.timeout = left;
            VM.awaitSignal(VM.INTERRUPTED, left);
            thread.timeout = AWAKE;
        }
    }

    public final void join() throws InterruptedException { join(0, 0); }
    public final void join(long milliseconds) throws InterruptedException { join(milliseconds, 0); }

    public final synchronized void join(long milliseconds, int nanoseconds) throws InterruptedException {
        long timeout = timeout(milliseconds, nanoseconds), end = System.nanoTime() + timeout;
        for (long left = timeout; isAlive() && (timeout == 0 || left > 0); left = end - System.nanoTime()) {
            if (timeout == 0) wait();
            else wait(left / 1_000_000, (int) (left % 1_000_000));
        }
    }

    public void interrupt() {
        interrupted = true;
        signal(VM.INTERRUPTED);
    }

    public static boolean interrupted() {
        Thread thread = currentThread();
        boolean was = thread.interrupted;
        if (was) thread.interrupted = false;
        return was;
    }

    public State getState() {
        if (!isAlive()) return started ? State.TERMINATED : State.NEW;
        long thread = handle, waiting = timeout;
        if (thread != 0 && VM.isEntering(thread)) return State.BLOCKED;
        return waiting == AWAKE ? State.RUNNABLE : waiting == 0 ? State.WAITING : State.TIMED_WAITING;
    }

    public final void setDaemon(boolean on) {
        if (isAlive()) throw new IllegalThreadStateException();
        daemon = on;
    }

    public final void setPriority(int value) {
        if (value < MIN_PRIORITY || value > MAX_PRIORITY) throw new IllegalArgumentException();
        priority = value;
    }

    public final void setName(String value) {
        if (value == null) throw new NullPointerException("name cannot be null");
        name = value;
    }

    public StackTraceElement[] getStackTrace() {
        return this == currentThread() ? new Throwable().getStackTrace() : new StackTraceElement[0];
    }

    /** Of the threads that keep the program running. */
    public static synchronized int activeCount() { return userThreads + 1; }

    public static void yield() { VM.yieldThread(); }
    public static void onSpinWait() {}
    public static void dumpStack() { new Exception("Stack trace").printStackTrace(); }
    public static boolean holdsLock(Object object) { return VM.holdsLock(java.util.Objects.requireNonNull(object)); }
    public boolean isInterrupted() { return interrupted; }
    public final boolean isAlive() { return started && !ended; }
    public final boolean isDaemon() { return daemon; }
    public final boolean isVirtual() { return virtual; }
    public final int getPriority() { return priority; }
    public final String getName() { return name; }
    public long getId() { return tid; }
    public final long threadId() { return tid; }
    public final ThreadGroup getThreadGroup() { return ended ? null : ThreadGroup.MAIN; }
    public void setUncaughtExceptionHandler(UncaughtExceptionHandler value) { handler = value; }
    public UncaughtExceptionHandler getUncaughtExceptionHandler() { return handler != null ? handler : getThreadGroup(); }
    public static void setDefaultUncaughtExceptionHandler(UncaughtExceptionHandler value) { defaultHandler = value; }
    public static UncaughtExceptionHandler getDefaultUncaughtExceptionHandler() { return defaultHandler; }

    public String toString() {
        return "Thread[" + (Release.FEATURE >= 19 ? "#" + tid + "," : "") + name + "," + priority + (ended ? ",]" : ",main]");
    }
}
