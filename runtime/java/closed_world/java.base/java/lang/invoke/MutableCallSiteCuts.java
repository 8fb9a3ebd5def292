package java.lang.invoke;

/** The JDK's may use a field that {@code MethodHandleStaticsCuts} leaves null. */
final class MutableCallSiteCuts {
    static void syncAll(MutableCallSite[] sites) {
        for (MutableCallSite site : sites) java.util.Objects.requireNonNull(site);
        VarHandle.fullFence();
    }
}
