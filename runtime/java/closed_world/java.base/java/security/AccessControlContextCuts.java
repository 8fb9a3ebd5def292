package java.security;

/** There is no security manager, so no context is ever checked or printed. */
final class AccessControlContextCuts {
    static AccessControlContext optimize(AccessControlContext context) { return context; }
    static sun.security.util.Debug getDebug() { return null; }
}
