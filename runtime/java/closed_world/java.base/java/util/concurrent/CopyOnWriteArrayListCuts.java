package java.util.concurrent;

final class CopyOnWriteArrayListCuts {
    /** The JDK's uses reflection. */
    static void resetLock(CopyOnWriteArrayList<?> list) {
        VM.putReference(list, VM.fieldOffset(CopyOnWriteArrayList.class, "lock".hashCode()), new Object());
    }
}
