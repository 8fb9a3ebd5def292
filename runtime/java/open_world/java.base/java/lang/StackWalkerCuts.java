package java.lang;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Each walk starts with a whole stack trace. */
final class StackWalkerCuts {
    record Frame(StackTraceElement element, boolean hasClass) implements StackWalker.StackFrame {
        public String getClassName() { return element.getClassName(); }
        public String getMethodName() { return element.getMethodName(); }
        public String getFileName() { return element.getFileName(); }
        public int getLineNumber() { return element.getLineNumber(); }
        public int getByteCodeIndex() { return -1; }
        public boolean isNativeMethod() { return element.isNativeMethod(); }
        public StackTraceElement toStackTraceElement() { return element; }
        public String toString() { return element.toString(); }

        public Class<?> getDeclaringClass() {
            if (!hasClass) throw new UnsupportedOperationException("No access to RETAIN_CLASS_REFERENCE");
            return element.owner();
        }
    }

    /** From the caller of the walker's method. */
    static Stream<StackWalker.StackFrame> frames(StackWalker walker) {
        return Stream.of(new Throwable().getStackTrace()).skip(2).map(element -> new Frame(element, walker.retainClassRef));
    }

    static <T> T walk(StackWalker walker, Function<? super Stream<StackWalker.StackFrame>, ? extends T> function) {
        return function.apply(frames(walker));
    }

    static void forEach(StackWalker walker, Consumer<? super StackWalker.StackFrame> action) { frames(walker).forEach(Objects.requireNonNull(action)); }

    static Class<?> getCallerClass(StackWalker walker) {
        if (!walker.retainClassRef) throw new UnsupportedOperationException("This stack walker does not have RETAIN_CLASS_REFERENCE access");
        return frames(walker).skip(1).findFirst().orElseThrow(() -> new IllegalCallerException("no caller frame")).getDeclaringClass();
    }
}
