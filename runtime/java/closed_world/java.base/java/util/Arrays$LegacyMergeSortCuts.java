package java.util;

/** The JDK's asks the security manager for a property. */
final class Arrays$LegacyMergeSortCuts {
    static void initializer() {}
}
