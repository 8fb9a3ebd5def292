package java.util.stream;

/** The JDK's debugging aid reaches its logging framework. */
final class TripwireCuts {
    static void initializer() {}
    static void trip(Class<?> source, String message) {}
}
