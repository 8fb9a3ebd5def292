package java.lang;

import java.util.Map;
import java.util.concurrent.ThreadFactory;
import jdk.internal.misc.TerminatingThreadLocal;
import sun.nio.ch.Interruptible;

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
        Builder inheritInheritableThreadLocals(boolean on);
        Builder uncaughtExceptionHandler(UncaughtExceptionHandler handler);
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
            OfVirtual inheritInheritableThreadLocals(boolean on);
            OfVirtual uncaughtExceptionHandler(UncaughtExceptionHandler handler);
        }

        interface OfPlatform extends Builder {
            OfPlatform name(String name);
            OfPlatform name(String prefix, long start);
            OfPlatform inheritInheritableThreadLocals(boolean on);
            OfPlatform uncaughtExceptionHandler(UncaughtExceptionHandler handler);
            OfPlatform group(ThreadGroup group);
            OfPlatform priority(int priority);
            OfPlatform stackSize(long size);
            OfPlatform daemon(boolean on);

            default OfPlatform daemon() { return daemon(true); }
        }
    }

    public static Builder.OfVirtual ofVirtual() { return new ThreadPlan(true); }
    public static Builder.OfPlatform ofPlatform() { return new ThreadPlan(false); }
    public static Thread startVirtualThread(Runnable task) { return ofVirtual().start(task); }

    private static int anonymousThreads, userThreads;
    private static long lastId;
    /** Of the list of those that are alive, which the class's lock guards. */
    private static Thread newest;
    private static volatile UncaughtExceptionHandler defaultHandler;

    private final long tid = nextId(), stackSize;
    private final Runnable target;
    private volatile String name;
    private int priority = NORM_PRIORITY;
    private boolean daemon, counted, hasContextLoader;
    boolean virtual;
    private Thread older, newer;
    private volatile int cpuClock;
    private Object scopedValueBindings;
    private Object[] scopedValueCache;
    /** The operation on a channel that an interrupt must end. */
    private volatile Interruptible blocker;
    private volatile boolean started, ended, interrupted, permitted;
    /** The runtime's thread, or 0. */
    private volatile long handle;
    private volatile UncaughtExceptionHandler handler;
    /** Of the wait in progress: 0 for none, or {@code AWAKE}. */
    volatile long timeout = AWAKE;

    // The JDK's classes know these by name.
    private final ThreadGroup group;
    private ClassLoader contextClassLoader;
    private Object inheritedAccessControlContext;
    ThreadLocal.ThreadLocalMap threadLocals, inheritableThreadLocals, terminatingThreadLocals;
    volatile Object parkBlocker;
    long threadLocalRandomSeed;
    int threadLocalRandomProbe, threadLocalRandomSecondarySeed;

    public Thread() { this((Runnable) null); }
    public Thread(Runnable target) { this(target, nextName()); }
    public Thread(String name) { this(null, null, name); }
    public Thread(Runnable target, String name) { this(null, target, name); }
    public Thread(ThreadGroup group, Runnable target) { this(group, target, nextName()); }
    public Thread(ThreadGroup group, String name) { this(group, null, name); }
    public Thread(ThreadGroup group, Runnable target, String name) { this(group, target, name, 0); }
    public Thread(ThreadGroup group, Runnable target, String name, long stackSize) { this(group, target, name, stackSize, true); }

    public Thread(ThreadGroup group, Runnable target, String name, long stackSize, boolean inherits) {
        if (name == null) throw new NullPointerException("name cannot be null");
        Thread parent = currentThread();
        this.group = group == null ? parent.group : group;
        this.target = target;
        this.name = name;
        this.stackSize = stackSize;
        daemon = parent.daemon;
        priority = Math.min(parent.priority, this.group.getMaxPriority());
        contextClassLoader = parent.contextClassLoader;
        hasContextLoader = parent.hasContextLoader;
        if (inherits && parent.inheritableThreadLocals != null) {
            inheritableThreadLocals = ThreadLocal.createInheritedMap(parent.inheritableThreadLocals);
        }
    }

    /** For a thread that the runtime started. */
    private Thread(boolean adopted) {
        group = ThreadGroup.MAIN;
        target = null;
        name = "main";
        stackSize = 0;
        started = true;
        adopt();
    }

    private static synchronized long nextId() { return ++lastId; }
    static synchronized String nextName() { return "Thread-" + anonymousThreads++; }

    /** Puts it among the living. */
    void enlist() {
        synchronized (Thread.class) {
            counted = !daemon;
            if (counted) userThreads++;
            older = newest;
            if (older != null) older.newer = this;
            newest = this;
        }
    }

    private void withdraw() {
        synchronized (Thread.class) {
            if (older != null) older.newer = newer;
            if (newer != null) newer.older = older;
            else newest = older;
            older = newer = null;
            if (counted && --userThreads == 0) Thread.class.notifyAll();
        }
    }

    /** The platform threads that are alive, the oldest first. */
    public static synchronized Thread[] getAllThreads() {
        int count = 0;
        for (Thread each = newest; each != null; each = each.older) if (!each.virtual) count++;
        Thread[] all = new Thread[count];
        for (Thread each = newest; each != null; each = each.older) if (!each.virtual) all[--count] = each;
        return all;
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
        enlist();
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
        cpuClock = VM.cpuClock();
        if (permitted) signal(VM.PERMITTED);
    }

    void signal(int signal) {
        if (signal == VM.PERMITTED) permitted = true;
        long thread = handle;
        if (thread != 0) VM.signal(thread, signal);
    }

    void report(Throwable exception) {
        try {
            getUncaughtExceptionHandler().uncaughtException(this, exception);
        } catch (Throwable ignored) {
            // As in the JVM, there is nobody left to tell.
        }
    }

    synchronized void end() {
        if (Release.OPEN_WORLD && (threadLocals != null || terminatingThreadLocals != null)) freeBuffers();
        handle = 0;
        threadLocals = inheritableThreadLocals = terminatingThreadLocals = null;
        ended = true;
        withdraw();
        notifyAll();
    }

    /** Channels keep native memory for each thread. */
    private static void freeBuffers() {
        if (Members.isInitialized(TerminatingThreadLocal.class)) TerminatingThreadLocal.threadTerminated();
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

    public final boolean join(java.time.Duration time) throws InterruptedException {
        if (!started) throw new IllegalThreadStateException("Thread not started");
        if (!time.isNegative() && !time.isZero()) join(time.toMillis(), time.getNano() % 1_000_000);
        return ended;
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
        Interruptible operation = blocker;
        if (Release.OPEN_WORLD && operation != null && this != currentThread()) Newer.interrupt(operation, this);
    }

    public static void blockedOn(Interruptible operation) { currentThread().blocker = operation; }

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
        priority = Math.min(value, group.getMaxPriority());
    }

    public final void setName(String value) {
        if (value == null) throw new NullPointerException("name cannot be null");
        name = value;
    }

    public StackTraceElement[] getStackTrace() {
        return this == currentThread() ? new Throwable().getStackTrace() : new StackTraceElement[0];
    }

    public static Map<Thread, StackTraceElement[]> getAllStackTraces() {
        Map<Thread, StackTraceElement[]> traces = new java.util.HashMap<>();
        for (Thread thread : getAllThreads()) traces.put(thread, thread.getStackTrace());
        return traces;
    }

    public ClassLoader getContextClassLoader() { return hasContextLoader ? contextClassLoader : ClassLoader.getSystemClassLoader(); }

    public void setContextClassLoader(ClassLoader loader) {
        contextClassLoader = loader;
        hasContextLoader = true;
    }

    /** In nanoseconds, or -1. Linux numbers the clock of a thread's time outside the kernel one lower. */
    public static long cpuTime(Thread thread, boolean onlyUser) {
        return thread.handle == 0 ? -1 : VM.readClock(onlyUser ? thread.cpuClock - 1 : thread.cpuClock);
    }

    // How the ThreadLocal and the ScopedValue of later releases reach their tables.
    static Object scopedValueBindings() { return currentThread().scopedValueBindings; }
    static Object findScopedValueBindings() { return null; }
    static Object[] scopedValueCache() { return currentThread().scopedValueCache; }
    static void setScopedValueBindings(Object bindings) { currentThread().scopedValueBindings = bindings; }
    static void setScopedValueCache(Object[] cache) { currentThread().scopedValueCache = cache; }
    static void ensureMaterializedForStackWalk(Object bindings) {}
    static Thread currentCarrierThread() { return currentThread(); }
    ThreadLocal.ThreadLocalMap threadLocals() { return threadLocals; }
    ThreadLocal.ThreadLocalMap inheritableThreadLocals() { return inheritableThreadLocals; }
    ThreadLocal.ThreadLocalMap terminatingThreadLocals() { return terminatingThreadLocals; }
    void setThreadLocals(ThreadLocal.ThreadLocalMap map) { threadLocals = map; }
    void setInheritableThreadLocals(ThreadLocal.ThreadLocalMap map) { inheritableThreadLocals = map; }
    void setTerminatingThreadLocals(ThreadLocal.ThreadLocalMap map) { terminatingThreadLocals = map; }

    public static int activeCount() { return currentThread().group.activeCount(); }
    public static int enumerate(Thread[] found) { return currentThread().group.enumerate(found); }
    public final void checkAccess() {}
    public final void stop() { throw new UnsupportedOperationException("Thread.stop is not supported"); }
    protected Object clone() throws CloneNotSupportedException { throw new CloneNotSupportedException(); }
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
    public final ThreadGroup getThreadGroup() { return ended ? null : group; }
    public void setUncaughtExceptionHandler(UncaughtExceptionHandler value) { handler = value; }
    public UncaughtExceptionHandler getUncaughtExceptionHandler() { return handler != null ? handler : getThreadGroup(); }
    public static void setDefaultUncaughtExceptionHandler(UncaughtExceptionHandler value) { defaultHandler = value; }
    public static UncaughtExceptionHandler getDefaultUncaughtExceptionHandler() { return defaultHandler; }

    public String toString() {
        return "Thread[" + (Release.FEATURE >= 19 ? "#" + tid + "," : "") + name + "," + priority + "," + (ended ? "" : group.getName()) + "]";
    }
}
