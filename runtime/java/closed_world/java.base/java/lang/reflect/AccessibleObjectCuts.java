package java.lang.reflect;

final class AccessibleObjectCuts {
    /** A debugging switch, which would bring in the system properties. */
    static boolean printStackTraceWhenAccessFails() { return false; }
}
