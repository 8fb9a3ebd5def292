package jdk.internal.misc;

/** Only channels have such variables, but every {@code ThreadLocal} would reach their registry. */
final class TerminatingThreadLocalCuts {
    static void initializer() {}
    static void register(TerminatingThreadLocal<?> variable) {}
}
