package java.security;

/** There is no security manager. */
final class AccessControllerCuts {
    static <T> T doPrivileged(PrivilegedAction<T> action) { return action.run(); }
    static <T> T doPrivileged(PrivilegedAction<T> action, AccessControlContext context) { return action.run(); }
    static <T> T doPrivileged(PrivilegedAction<T> action, AccessControlContext context, Permission[] permissions) { return action.run(); }

    static <T> T doPrivileged(PrivilegedExceptionAction<T> action) throws PrivilegedActionException {
        try {
            return action.run();
        } catch (RuntimeException unchecked) {
            throw unchecked;
        } catch (Exception checked) {
            throw new PrivilegedActionException(checked);
        }
    }

    static <T> T doPrivileged(PrivilegedExceptionAction<T> action, AccessControlContext context) throws PrivilegedActionException {
        return doPrivileged(action);
    }

    static <T> T doPrivileged(PrivilegedExceptionAction<T> action, AccessControlContext context, Permission[] permissions) throws PrivilegedActionException {
        return doPrivileged(action);
    }

    static AccessControlContext getStackAccessControlContext() { return null; }
    static AccessControlContext getInheritedAccessControlContext() { return null; }
}
