package java.lang;

import java.lang.ref.WeakReference;

/** As from JDK 19 on, a group is never destroyed, and lasts only as long as something refers to it. */
public class ThreadGroup implements Thread.UncaughtExceptionHandler {
    static final ThreadGroup MAIN = new ThreadGroup("main", new ThreadGroup("system", null));

    private final ThreadGroup parent;
    private final String name;
    private volatile int maxPriority = Thread.MAX_PRIORITY;
    private volatile boolean daemon;
    /** Null until it has one. */
    private java.util.List<WeakReference<ThreadGroup>> children;

    private ThreadGroup(String name, ThreadGroup parent) {
        this.name = name;
        this.parent = parent;
    }

    public ThreadGroup(String name) { this(Thread.currentThread().getThreadGroup(), name); }

    public ThreadGroup(ThreadGroup parent, String name) {
        this(name, parent);
        maxPriority = parent.maxPriority;
        daemon = parent.daemon;
        synchronized (parent) {
            if (parent.children == null) parent.children = new java.util.ArrayList<>();
            parent.children.removeIf(child -> child.get() == null);
            parent.children.add(new WeakReference<>(this));
        }
    }

    private synchronized java.util.List<ThreadGroup> groups(boolean deep) {
        java.util.List<ThreadGroup> found = new java.util.ArrayList<>();
        if (parent == null) found.add(MAIN);
        for (int i = 0; children != null && i < children.size(); i++) found.add(children.get(i).get());
        found.removeIf(child -> child == null);
        for (int i = 0, direct = found.size(); deep && i < direct; i++) found.addAll(found.get(i).groups(true));
        return found;
    }

    private java.util.List<Thread> threads(boolean deep) {
        java.util.List<Thread> found = new java.util.ArrayList<>();
        for (Thread thread : Thread.getAllThreads()) {
            if (deep ? parentOf(thread.getThreadGroup()) : thread.getThreadGroup() == this) found.add(thread);
        }
        return found;
    }

    private static <T> int copy(java.util.List<T> found, T[] target) {
        int count = Math.min(found.size(), target.length);
        for (int i = 0; i < count; i++) target[i] = found.get(i);
        return count;
    }

    public final boolean parentOf(ThreadGroup group) {
        while (group != null && group != this) group = group.parent;
        return group != null;
    }

    public final void setMaxPriority(int value) {
        if (value < Thread.MIN_PRIORITY || value > Thread.MAX_PRIORITY) return;
        maxPriority = parent == null ? value : Math.min(value, parent.maxPriority);
        for (ThreadGroup child : groups(false)) child.setMaxPriority(value);
    }

    public void uncaughtException(Thread thread, Throwable exception) {
        Thread.UncaughtExceptionHandler next = parent != null ? parent : Thread.getDefaultUncaughtExceptionHandler();
        if (next != null) {
            next.uncaughtException(thread, exception);
        } else {
            System.err.print("Exception in thread \"" + thread.getName() + "\" ");
            exception.printStackTrace(System.err);
        }
    }

    public final String getName() { return name; }
    public final ThreadGroup getParent() { return parent; }
    public final int getMaxPriority() { return maxPriority; }
    public final boolean isDaemon() { return daemon; }
    public final void setDaemon(boolean on) { daemon = on; }
    public boolean isDestroyed() { return false; }
    public final void destroy() {}
    public final void checkAccess() {}
    public int activeCount() { return threads(true).size(); }
    public int activeGroupCount() { return groups(true).size(); }
    public int enumerate(Thread[] found) { return enumerate(found, true); }
    public int enumerate(Thread[] found, boolean deep) { return copy(threads(deep), found); }
    public int enumerate(ThreadGroup[] found) { return enumerate(found, true); }
    public int enumerate(ThreadGroup[] found, boolean deep) { return copy(groups(deep), found); }
    public final void interrupt() { for (Thread thread : threads(true)) thread.interrupt(); }
    public String toString() { return getClass().getName() + "[name=" + name + ",maxpri=" + maxPriority + "]"; }
}
