package java.security;

/** There is no security manager. */
final class AccessControllerCuts {
    static <T> T doPrivileged(PrivilegedAction<T> action) { return action.run(); }
}
