package jdk.internal.ref;

/** The JDK's shields its thread from a security manager, which takes a hundred methods before the first file is open. */
public final class CleanerFactory {
    private static final java.lang.ref.Cleaner COMMON = java.lang.ref.Cleaner.create(action -> {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        return new Thread(group, action, "Common-Cleaner", 0, false);
    });

    public static java.lang.ref.Cleaner cleaner() { return COMMON; }
}
