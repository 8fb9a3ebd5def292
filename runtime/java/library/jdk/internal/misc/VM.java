package jdk.internal.misc;

public class VM {
    public static boolean isBooted() { return true; }
    public static int initLevel() { return 4; }
    public static String getSavedProperty(String key) { return System.getProperty(key); }
}
