package java.lang;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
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
    public static java.io.Console console() { return null; }
    public static int identityHashCode(Object object) { return object == null ? 0 : VM.identityHash(object); }
    public static String lineSeparator() { return "\n"; }
    public static SecurityManager getSecurityManager() { return null; }

    public static String getProperty(String key) { return SystemProperties.get(key); }
    public static String setProperty(String key, String value) { return SystemProperties.set(key, value.toString()); }
    public static String clearProperty(String key) { return SystemProperties.set(key, null); }
    public static java.util.Properties getProperties() { return SystemProperties.all(); }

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

    /** Gathers single bytes until the next flush or array, under the lock of its {@code PrintStream}. */
    private static final class StandardOutput extends FileOutputStream {
        private final byte[] buffer = new byte[8192];
        private int count;

        StandardOutput(int number) { super(new FileDescriptor(number)); }

        public void write(int b) throws java.io.IOException {
            if (count == buffer.length) flush();
            buffer[count++] = (byte) b;
        }

        public void write(byte[] bytes, int offset, int length) throws java.io.IOException {
            flush();
            super.write(bytes, offset, length);
        }

        public void flush() throws java.io.IOException {
            int length = count;
            count = 0;
            if (length > 0) super.write(buffer, 0, length);
        }
    }

    /** Buffered, since programs read it a byte at a time. */
    private static final class StandardInput extends InputStream {
        private final InputStream file = new FileInputStream(new FileDescriptor(0));
        private final byte[] buffer = new byte[8192];
        private int position, end;

        private boolean fill() throws java.io.IOException {
            if (position == end) {
                end = Math.max(file.read(buffer, 0, buffer.length), 0);
                position = 0;
            }
            return position < end;
        }

        public synchronized int read() throws java.io.IOException { return fill() ? buffer[position++] & 0xff : -1; }

        public synchronized int read(byte[] bytes, int offset, int length) throws java.io.IOException {
            java.util.Objects.checkFromIndexSize(offset, length, bytes.length);
            if (length > 0 && !fill()) return -1;
            int count = Math.min(length, end - position);
            arraycopy(buffer, position, bytes, offset, count);
            position += count;
            return count;
        }

        public synchronized int available() throws java.io.IOException { return end - position + file.available(); }

        public void close() throws java.io.IOException {
            position = end;
            file.close();
        }
    }
}
