package java.lang;

/** Either kind of {@code Thread.Builder}. */
final class ThreadPlan implements Thread.Builder.OfVirtual, Thread.Builder.OfPlatform {
    private final boolean virtual;
    private boolean daemon, inherits = true;
    private String name;
    private long number = -1, stackSize;
    private int priority;
    private ThreadGroup group;
    private Thread.UncaughtExceptionHandler handler;

    ThreadPlan(boolean virtual) {
        this.virtual = virtual;
        daemon = virtual || Thread.currentThread().isDaemon();
        name = virtual ? "" : null;
    }

    public ThreadPlan name(String whole) { return name(whole, -1); }
    public ThreadPlan name(String prefix, long start) { name = prefix; number = start; return this; }
    public ThreadPlan daemon(boolean on) { daemon = on; return this; }
    public ThreadPlan group(ThreadGroup value) { group = value; return this; }
    public ThreadPlan priority(int value) { priority = value; return this; }
    public ThreadPlan stackSize(long size) { stackSize = size; return this; }
    public ThreadPlan inheritInheritableThreadLocals(boolean on) { inherits = on; return this; }
    public ThreadPlan uncaughtExceptionHandler(Thread.UncaughtExceptionHandler value) { handler = value; return this; }

    public synchronized Thread unstarted(Runnable task) {
        String whole = name == null ? Thread.nextName() : number < 0 ? name : name + number++;
        Thread thread = new Thread(group, task, whole, stackSize, inherits);
        thread.setDaemon(daemon);
        thread.setUncaughtExceptionHandler(handler);
        if (priority != 0) thread.setPriority(priority);
        thread.virtual = virtual;
        return thread;
    }
}
