package jdk.internal.misc;

public class VM {
    public static boolean isBooted() { return true; }
    public static boolean isModuleSystemInited() { return true; }
    public static boolean isJavaLangInvokeInited() { return true; }
    public static int initLevel() { return 4; }
    public static long getNanoTimeAdjustment(long seconds) { return (System.currentTimeMillis() - 1000 * seconds) * 1_000_000; }
    public static String getSavedProperty(String key) { return System.getProperty(key); }
}
