package java.lang;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Array;

public final class System {
    public static InputStream in = new StandardInput();
    public static PrintStream out = new PrintStream(new StandardOutput(1), true);
    public static PrintStream err = new PrintStream(new StandardOutput(2), true);

    private System() {}

    public static void setIn(InputStream stream) { in = stream; }
    public static void setOut(PrintStream stream) { out = stream; }
    public static void setErr(PrintStream stream) { err = stream; }

    public static native long currentTimeMillis();
    public static native long nanoTime();

    public static void exit(int status) { Runtime.getRuntime().exit(status); }
    public static void gc() { VM.collect(); }
    public static void runFinalization() {}
    public static java.io.Console console() { return Terminal.console(); }
    public static int identityHashCode(Object object) { return object == null ? 0 : VM.identityHash(object); }
    public static String lineSeparator() { return "\n"; }
    public static SecurityManager getSecurityManager() { return null; }
    public static java.nio.channels.Channel inheritedChannel() { return null; }
    public static String mapLibraryName(String name) { return "lib".concat(name) + ".so"; }
    public static void load(String path) { Runtime.getRuntime().load(path); }
    public static void loadLibrary(String name) { Runtime.getRuntime().loadLibrary(name); }

    public static void setSecurityManager(SecurityManager manager) {
        if (manager != null) throw new UnsupportedOperationException("Setting a Security Manager is not supported");
    }

    public interface Logger extends FromJdk {}

    public abstract static class LoggerFinder implements FromJdk {
        public static native LoggerFinder getLoggerFinder();
        public abstract Logger getLogger(String name, Module module);
        public native Logger getLocalizedLogger(String name, java.util.ResourceBundle bundle, Module module);
    }

    public static Logger getLogger(String name) {
        Module caller = Classes.caller(0).getModule();
        return jdk.internal.logger.LazyLoggers.getLogger(java.util.Objects.requireNonNull(name), caller);
    }

    public static Logger getLogger(String name, java.util.ResourceBundle bundle) {
        Module caller = Classes.caller(0).getModule();
        return LoggerFinder.getLoggerFinder().getLocalizedLogger(name, java.util.Objects.requireNonNull(bundle), caller);
    }

    public static String getProperty(String key) { return SystemProperties.get(key); }
    public static String setProperty(String key, String value) { return SystemProperties.set(key, value.toString()); }
    public static String clearProperty(String key) { return SystemProperties.set(key, null); }
    public static java.util.Properties getProperties() { return SystemProperties.all(); }
    public static void setProperties(java.util.Properties properties) { SystemProperties.replace(properties); }

    public static String getProperty(String key, String otherwise) {
        String value = getProperty(key);
        return value == null ? otherwise : value;
    }

    public static String getenv(String name) {
        long value = VM.environment(VM.terminated(name));
        return value == 0 ? null : VM.text(value);
    }

    public static java.util.Map<String, String> getenv() {
        java.util.Map<String, String> all = new java.util.HashMap<>();
        for (int i = 0; VM.environmentEntry(i) != 0; i++) {
            String entry = VM.text(VM.environmentEntry(i));
            int equals = entry.indexOf('=');
            if (equals >= 0) all.putIfAbsent(entry.substring(0, equals), entry.substring(equals + 1));
        }
        return java.util.Collections.unmodifiableMap(all);
    }

    public static void arraycopy(Object source, int from, Object target, int to, int count) {
        if (!VM.copy(source, from, target, to, count)) copyWithChecks(source, from, target, to, count);
    }

    private static void copyWithChecks(Object source, int from, Object target, int to, int count) {
        Class<?> sourceType = source.getClass(), targetType = target.getClass();
        if (!sourceType.isArray()) throw notAnArray("source", sourceType);
        if (!targetType.isArray()) throw notAnArray("destination", targetType);
        if (sourceType != targetType && !(source instanceof Object[] && target instanceof Object[])) {
            throw new ArrayStoreException("arraycopy: type mismatch: can not copy "
                    + elements(source) + "[] into " + elements(target) + "[]");
        }
        if (from < 0) throw outside("source index " + from, source);
        if (to < 0) throw outside("destination index " + to, target);
        if (count < 0) throw new ArrayIndexOutOfBoundsException("arraycopy: length " + count + " is negative");
        long sourceEnd = (long) from + count, targetEnd = (long) to + count;
        if (sourceEnd > Array.getLength(source)) throw outside("last source index " + sourceEnd, source);
        if (targetEnd > Array.getLength(target)) throw outside("last destination index " + targetEnd, target);
        for (int i = 0; i < count; i++) ((Object[]) target)[to + i] = ((Object[]) source)[from + i];
    }

    private static String elements(Object array) {
        return array instanceof Object[] ? "object array" : array.getClass().getComponentType().getName();
    }

    private static RuntimeException notAnArray(String role, Class<?> type) {
        return new ArrayStoreException("arraycopy: " + role + " type " + type.getName() + " is not an array");
    }

    private static RuntimeException outside(String index, Object array) {
        return new ArrayIndexOutOfBoundsException(
                "arraycopy: " + index + " out of bounds for " + elements(array) + "[" + Array.getLength(array) + "]");
    }

    /** A result below zero is an error's number. */
    private static int checked(int result) throws IOException {
        if (result < 0) throw new IOException(VM.text(VM.errorText(result)));
        return result;
    }

    /** Gathers single bytes until the next flush or array, under the lock of its {@code PrintStream}. */
    private static final class StandardOutput extends OutputStream {
        private final byte[] buffer = new byte[8192];
        private final int file;
        private int count;

        StandardOutput(int file) { this.file = file; }

        private void transfer(byte[] bytes, int offset, int end) throws IOException {
            while (offset < end) offset += checked(VM.write(file, bytes, offset, end - offset));
        }

        public void write(int b) throws IOException {
            if (count == buffer.length) flush();
            buffer[count++] = (byte) b;
        }

        public void write(byte[] bytes, int offset, int length) throws IOException {
            java.util.Objects.checkFromIndexSize(offset, length, bytes.length);
            flush();
            transfer(bytes, offset, offset + length);
        }

        public void flush() throws IOException {
            int length = count;
            count = 0;
            transfer(buffer, 0, length);
        }
    }

    /** Buffered, since programs read it a byte at a time. Its file stays open, so that no other takes the number. */
    private static final class StandardInput extends InputStream {
        private final byte[] buffer = new byte[8192];
        private int position, end;
        private boolean closed;

        private int file() throws IOException {
            if (closed) throw new IOException("Stream closed");
            return 0;
        }

        private boolean fill() throws IOException {
            if (position == end) {
                end = checked(VM.read(file(), buffer, 0, buffer.length));
                position = 0;
            }
            return position < end;
        }

        public synchronized int read() throws IOException { return fill() ? buffer[position++] & 0xff : -1; }

        public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
            java.util.Objects.checkFromIndexSize(offset, length, bytes.length);
            if (length > 0 && !fill()) return -1;
            int count = Math.min(length, end - position);
            arraycopy(buffer, position, bytes, offset, count);
            position += count;
            return count;
        }

        public synchronized int available() throws IOException { return end - position + VM.available(file()); }

        public void close() throws IOException {
            position = end;
            closed = true;
        }
    }
}
