package java.lang;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

public class Runtime {
    private static final Runtime INSTANCE = new Runtime();
    private static Thread[] hooks = {};
    /** The JDK's own, such as that which deletes files. They run after the program's. */
    private static final Runnable[] lastHooks = new Runnable[10];
    private static boolean watching, exiting;

    private Runtime() {}

    public static Runtime getRuntime() { return INSTANCE; }

    public static final class Version implements FromJdk {
        Version(List<Integer> numbers, Optional<String> pre, Optional<Integer> build, Optional<String> optional) {}

        public native int feature();
    }

    public static Version version() {
        return new Version(List.copyOf(VersionProps.versionNumbers()), VersionProps.pre(), VersionProps.build(), VersionProps.optional());
    }

    public int availableProcessors() { return VM.processors(); }
    public long maxMemory() { return VM.heapLimit(); }
    public long totalMemory() { return VM.heapLimit(); }
    public long freeMemory() { return Math.max(VM.heapLimit() - VM.heapUsed(), 0); }
    public void gc() { VM.collect(); }
    public void runFinalization() {}
    public void halt(int status) { VM.halt(status); }

    public void load(String path) { loadLibrary(path); }

    public void loadLibrary(String name) {
        String cause = name.equals("extnet") ? "network sockets are not supported" : "JNI is not supported";
        throw new UnsatisfiedLinkError("The library " + name + " cannot be loaded: " + cause);
    }

    public Process exec(String command) throws IOException { return exec(command, null, null); }
    public Process exec(String command, String[] variables) throws IOException { return exec(command, variables, null); }
    public Process exec(String[] words) throws IOException { return exec(words, null, null); }
    public Process exec(String[] words, String[] variables) throws IOException { return exec(words, variables, null); }

    public Process exec(String command, String[] variables, File folder) throws IOException {
        if (command.isEmpty()) throw new IllegalArgumentException("Empty command");
        return exec(command.trim().split("[ \t\n\r\f]+"), variables, folder);
    }

    public Process exec(String[] words, String[] variables, File folder) throws IOException {
        if (!Release.OPEN_WORLD) throw new UnsupportedOperationException("An executable cannot start a process");
        return new ProcessBuilder(words).environment(variables).directory(folder).start();
    }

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
        watch();
    }

    public static void addLastHook(int slot, Runnable hook) {
        lastHooks[slot] = hook;
        INSTANCE.watch();
    }

    private synchronized void watch() {
        if (watching) return;
        watching = true;
        VM.deferTermination();
        new Thread(ThreadGroup.MAIN.getParent(), () -> exit(VM.awaitTermination()), "Signal Dispatcher").startDaemon();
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
        for (Runnable hook : lastHooks) if (Release.OPEN_WORLD && hook != null) hook.run();
    }
}
