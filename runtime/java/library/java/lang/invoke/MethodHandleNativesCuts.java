package java.lang.invoke;

/** Only its names for kinds and its mapping of exceptions are used. */
final class MethodHandleNativesCuts {
    static void initializer() {}
}
