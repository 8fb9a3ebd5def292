package java.util;

final class ServiceLoaderCuts {
    /** No module is automatic, so its descriptor need not be read. */
    static boolean inExplicitModule(ServiceLoader<?> loader, Class<?> type) { return type.getModule().isNamed(); }
}
