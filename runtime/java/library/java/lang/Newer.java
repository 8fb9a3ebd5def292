package java.lang;

import sun.nio.ch.Interruptible;

/** What only later releases have. */
final class Newer {
    static String[] splitWithDelimiters(String text, String regex, int limit) { throw new NoSuchMethodError("String.splitWithDelimiters"); }
    static void interrupt(Interruptible operation, Thread thread) { operation.interrupt(thread); }
}
