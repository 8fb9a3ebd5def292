package jdk.internal.vm;

/** There is no structured concurrency, so a scoped value never has a scope to close. */
final class StackableScopeCuts {
    static void initializer() {}
    static StackableScope head() { return null; }
}
