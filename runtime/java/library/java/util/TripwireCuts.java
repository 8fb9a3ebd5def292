package java.util;

/** The JDK's debugging aid reaches its logging framework. */
final class TripwireCuts {
    static void initializer() {}
    static void trip(Class<?> source, String message) {}
}
