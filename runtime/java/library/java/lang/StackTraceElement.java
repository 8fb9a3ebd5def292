package java.lang;

import java.util.Objects;

public final class StackTraceElement implements java.io.Serializable {
    private static final int DEEPEST = 1024;

    private final String className, methodName, fileName;
    private final int line;

    public StackTraceElement(String className, String methodName, String fileName, int line) {
        this.className = Objects.requireNonNull(className, "Declaring class is null");
        this.methodName = Objects.requireNonNull(methodName, "Method name is null");
        this.fileName = fileName;
        this.line = line;
    }

    /** Reads the tables of tables.py, leaving out the frames that made an exception of this type. */
    static StackTraceElement[] decode(long[] backtrace, Class<?> type) {
        StackTraceElement[] found = new StackTraceElement[DEEPEST];
        int count = 0;
        for (int i = 0; backtrace != null && i < backtrace.length; i++) {
            long table = backtrace[i] >>> 32, list = table + 4L * (int) backtrace[i];
            for (int k = 0; k < VM.getInt(null, list) && count < DEEPEST; k++) {
                long frame = list + 4 + 12 * k;
                StackTraceElement element = read(table + 4L * VM.getInt(null, frame), VM.getInt(null, frame + 4) - 1);
                if (!element.isHidden() && (count > 0 || !element.makes(type))) found[count++] = element;
            }
        }
        StackTraceElement[] trace = new StackTraceElement[count];
        System.arraycopy(found, 0, trace, 0, count);
        return trace;
    }

    private static StackTraceElement read(long owner, int line) {
        long method = owner + VM.length(owner) + 1;
        String file = VM.text(method + VM.length(method) + 1);
        return new StackTraceElement(Class.displayName(VM.text(owner)), VM.text(method), file.isEmpty() ? null : file, line);
    }

    private boolean isHidden() {
        return className.equals("java.lang.VM") || className.indexOf("$$Dynamic$") >= 0 || className.equals("java.lang.MethodSlot")
                || className.startsWith("java.lang.invoke.") || className.equals("java.lang.reflect.Proxy") && methodName.equals("call");
    }

    private boolean makes(Class<?> type) {
        if (!methodName.equals("<init>") && !methodName.equals("fillInStackTrace")) return false;
        while (type != null && !type.getName().equals(className)) type = type.getSuperclass();
        return type != null;
    }

    public String getClassName() { return className; }
    public String getMethodName() { return methodName; }
    public String getFileName() { return fileName; }
    public int getLineNumber() { return line; }
    public boolean isNativeMethod() { return line == -2; }
    public String getModuleName() { return className.startsWith("java.") || className.startsWith("jdk.") ? "java.base" : null; }

    public String toString() {
        String module = getModuleName() == null ? "" : "java.base/";
        String place = isNativeMethod() ? "Native Method" : fileName == null ? "Unknown Source"
                : line < 0 ? fileName : fileName + ":" + line;
        return module + className + "." + methodName + "(" + place + ")";
    }

    public boolean equals(Object object) {
        return object instanceof StackTraceElement other && line == other.line && className.equals(other.className)
                && methodName.equals(other.methodName)
                && (fileName == null ? other.fileName == null : fileName.equals(other.fileName));
    }

    public int hashCode() { return 31 * (31 * className.hashCode() + methodName.hashCode()) + line; }
}
