package jdk.internal.misc;

/** There is no archive of classes. */
public class CDS {
    public static void initializeFromArchive(Class<?> owner) {}
    public static long getRandomSeedForDumping() { return 0; }
    public static boolean isDumpingArchive() { return false; }
    public static boolean isDumpingStaticArchive() { return false; }
    public static boolean isSharingEnabled() { return false; }
    public static boolean isUsingArchive() { return false; }
    public static boolean isSingleThreadVM() { return false; }
    public static void keepAlive(Object object) {}
}
