package jdk.internal.util;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The JDK's words its messages with {@code String.format}, which every {@code ArrayList} would then bring in. */
public class Preconditions {
    /** Stands where the JDK passes a function that words the message. */
    private abstract static class Thrower implements BiFunction<String, List<Number>, RuntimeException> {
        abstract RuntimeException with(String message);

        public RuntimeException apply(String check, List<Number> values) { return with(check + " " + values); }
    }

    public static final BiFunction<String, List<Number>, RuntimeException> IOOBE_FORMATTER = null,
            AIOOBE_FORMATTER = new Thrower() {
                RuntimeException with(String message) { return new ArrayIndexOutOfBoundsException(message); }
            },
            SIOOBE_FORMATTER = new Thrower() {
                RuntimeException with(String message) { return new StringIndexOutOfBoundsException(message); }
            };

    public static BiFunction<String, List<Number>, RuntimeException> outOfBoundsExceptionFormatter(
            Function<String, RuntimeException> factory) {
        return new Thrower() {
            RuntimeException with(String message) { return factory.apply(message); }
        };
    }

    private static RuntimeException failure(BiFunction<?, ?, ?> thrower, String message) {
        return thrower instanceof Thrower chosen ? chosen.with(message) : new IndexOutOfBoundsException(message);
    }

    public static long checkIndex(long index, long length, BiFunction<?, ?, ?> thrower) {
        if (index >= 0 && index < length) return index;
        throw failure(thrower, VM.outOfBounds(index, length));
    }

    public static long checkFromToIndex(long from, long to, long length, BiFunction<?, ?, ?> thrower) {
        if (from >= 0 && from <= to && to <= length) return from;
        throw failure(thrower, "Range [" + from + ", " + to + ") out of bounds for length " + length);
    }

    public static long checkFromIndexSize(long from, long size, long length, BiFunction<?, ?, ?> thrower) {
        if ((from | size | length) >= 0 && size <= length - from) return from;
        throw failure(thrower, VM.outOfBounds(from, size, length));
    }

    public static int checkIndex(int index, int length, BiFunction<?, ?, ?> thrower) {
        return (int) checkIndex((long) index, length, thrower);
    }

    public static int checkFromToIndex(int from, int to, int length, BiFunction<?, ?, ?> thrower) {
        return (int) checkFromToIndex((long) from, to, length, thrower);
    }

    public static int checkFromIndexSize(int from, int size, int length, BiFunction<?, ?, ?> thrower) {
        return (int) checkFromIndexSize((long) from, size, length, thrower);
    }
}
