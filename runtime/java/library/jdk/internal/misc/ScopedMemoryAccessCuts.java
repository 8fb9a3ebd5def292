package jdk.internal.misc;

final class ScopedMemoryAccessCuts {
    static void registerNatives() {}
}
