package jdk.internal.misc;

import java.lang.VM;

/** The JVM has always finished starting. */
final class VMCuts {
    private static final int BOOTED = 4, WALL_CLOCK = 0;

    static void initializer() {}
    static int initLevel() { return BOOTED; }
    static void awaitInitLevel(int level) {}
    static boolean isBooted() { return true; }
    static boolean isModuleSystemInited() { return true; }
    static boolean isJavaLangInvokeInited() { return true; }
    static boolean isSetUID() { return false; }
    static long maxDirectMemory() { return Runtime.getRuntime().maxMemory(); }
    static String getSavedProperty(String key) { return System.getProperty(key); }
    static String[] getRuntimeArguments() { return new String[0]; }
    static long getNanoTimeAdjustment(long seconds) { return VM.readClock(WALL_CLOCK) - 1_000_000_000 * seconds; }

    /** Where an {@code ObjectInputStream} looks for classes. */
    static ClassLoader latestUserDefinedLoader0() { return VM.nearestProgramLoader(); }
}
