package jdk.internal.event;

/** The JDK's {@code Error} reports to the flight recorder through this. */
public final class ThrowableTracer {
    public static void traceError(Class<?> type, String message) {}
}
