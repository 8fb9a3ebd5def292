package java.lang;

public class Runtime {
    private static final Runtime INSTANCE = new Runtime();
    private static Thread[] hooks = {};
    private static boolean watching, exiting;

    private Runtime() {}

    public static Runtime getRuntime() { return INSTANCE; }

    public static final class Version {
        private Version() {}

        public int feature() { return Release.FEATURE; }
        public String toString() { return Facts.lookUp(Release.PROPERTIES, "java.runtime.version"); }
    }

    public static Version version() { return new Version(); }

    public int availableProcessors() { return VM.processors(); }
    public long maxMemory() { return VM.heapLimit(); }
    public long totalMemory() { return VM.heapLimit(); }
    public long freeMemory() { return Math.max(VM.heapLimit() - VM.heapUsed(), 0); }
    public void gc() { VM.collect(); }
    public void runFinalization() {}
    public void halt(int status) { VM.halt(status); }

    public void exit(int status) {
        runHooks();
        VM.halt(status);
    }

    public synchronized void addShutdownHook(Thread hook) {
        if (exiting) throw new IllegalStateException("Shutdown in progress");
        if (hook.isAlive()) throw new IllegalArgumentException("Hook already running");
        for (Thread other : hooks) if (other == hook) throw new IllegalArgumentException("Hook previously registered");
        hooks = java.util.Arrays.copyOf(hooks, hooks.length + 1);
        hooks[hooks.length - 1] = hook;
        if (watching) return;
        watching = true;
        VM.deferTermination();
        new Thread(() -> exit(VM.awaitTermination()), "Signal Dispatcher").startDaemon();
    }

    public synchronized boolean removeShutdownHook(Thread hook) {
        if (exiting) throw new IllegalStateException("Shutdown in progress");
        for (int i = 0; i < hooks.length; i++) {
            if (hooks[i] != hook) continue;
            hooks[i] = hooks[hooks.length - 1];
            hooks = java.util.Arrays.copyOf(hooks, hooks.length - 1);
            return true;
        }
        return false;
    }

    /** Only its first caller returns. */
    static void runHooks() {
        boolean late;
        synchronized (INSTANCE) {
            late = exiting;
            exiting = true;
        }
        while (late) VM.awaitSignal(0, 0);
        for (Thread hook : hooks) hook.start();
        for (Thread hook : hooks) hook.awaitEnd();
    }
}
