package java.lang.invoke;

/** Only its makers of exceptions are used, and none of its debugging switches. */
final class MethodHandleStaticsCuts {
    static void initializer() {}
}
