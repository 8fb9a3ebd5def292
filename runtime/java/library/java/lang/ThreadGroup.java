package java.lang;

/** Every thread is in the one group. */
public class ThreadGroup implements Thread.UncaughtExceptionHandler {
    static final ThreadGroup MAIN = new ThreadGroup();

    private ThreadGroup() {}

    public ThreadGroup(String name) { throw new UnsupportedOperationException("There is no ThreadGroup but main"); }
    public ThreadGroup(ThreadGroup parent, String name) { this(name); }

    public final String getName() { return "main"; }
    public final int getMaxPriority() { return Thread.MAX_PRIORITY; }
    public String toString() { return "java.lang.ThreadGroup[name=main,maxpri=10]"; }
    public void uncaughtException(Thread thread, Throwable exception) { thread.report(Thread.getDefaultUncaughtExceptionHandler(), exception); }
}
