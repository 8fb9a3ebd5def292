package java.lang;

import java.util.regex.Pattern;
import sun.nio.ch.Interruptible;

final class Newer {
    static String[] splitWithDelimiters(String text, String regex, int limit) { return Pattern.compile(regex).splitWithDelimiters(text, limit); }

    static void interrupt(Interruptible operation, Thread thread) {
        operation.interrupt(thread);
        operation.postInterrupt();
    }
}
