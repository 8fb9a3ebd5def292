package sun.management;

final class ThreadImplCuts {
    private static final long CURRENT = 0;

    static Thread[] getThreads() { return Thread.getAllThreads(); }
    static void setThreadCpuTimeEnabled0(boolean on) {}
    static long getThreadTotalCpuTime0(long id) { return time(id, false); }
    static long getThreadUserCpuTime0(long id) { return time(id, true); }

    static long time(long id, boolean onlyUser) {
        if (id == CURRENT) return Thread.cpuTime(Thread.currentThread(), onlyUser);
        for (Thread thread : Thread.getAllThreads()) if (thread.threadId() == id) return Thread.cpuTime(thread, onlyUser);
        return -1;
    }
}
