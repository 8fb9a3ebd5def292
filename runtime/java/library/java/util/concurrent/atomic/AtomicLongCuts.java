package java.util.concurrent.atomic;

final class AtomicLongCuts {
    static boolean VMSupportsCS8() { return true; }
}
