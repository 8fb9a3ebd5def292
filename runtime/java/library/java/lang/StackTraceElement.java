package java.lang;

import java.util.Objects;

public final class StackTraceElement implements java.io.Serializable {
    private static final int DEEPEST = 1024;

    private static final long serialVersionUID = 6992337162326171013L;

    // The serial form names these.
    private final String classLoaderName, moduleName, moduleVersion, declaringClass, methodName, fileName;
    private final int lineNumber;
    /** As the runtime's tables name the class; null if the program made this. */
    private transient String internalName;

    public StackTraceElement(String className, String methodName, String fileName, int line) {
        this(null, null, null, className, methodName, fileName, line);
    }

    public StackTraceElement(String loader, String module, String version, String className, String methodName, String fileName, int line) {
        classLoaderName = loader;
        moduleName = module;
        moduleVersion = version;
        declaringClass = Objects.requireNonNull(className, "Declaring class is null");
        this.methodName = Objects.requireNonNull(methodName, "Method name is null");
        this.fileName = fileName;
        lineNumber = line;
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
        String internal = VM.text(owner), name = Class.displayName(internal);
        StackTraceElement element = new StackTraceElement(null, moduleOf(name), null, name, VM.text(method), file.isEmpty() ? null : file, line);
        element.internalName = internal;
        return element;
    }

    /** An executable is spared the table of packages. */
    private static String moduleOf(String name) {
        String row = Release.OPEN_WORLD ? Facts.lookUp(Release.PACKAGES, name.substring(0, Math.max(name.lastIndexOf('.'), 0))) : null;
        return row != null ? row.substring(1) : name.startsWith("java.") || name.startsWith("jdk.") ? "java.base" : null;
    }

    Class<?> owner() { return Class.ofInternalName(internalName); }

    private boolean isHidden() {
        return declaringClass.equals("java.lang.VM") || declaringClass.indexOf("$$Dynamic$") >= 0 || declaringClass.equals("java.lang.MethodSlot")
                || declaringClass.startsWith("java.lang.invoke.") || declaringClass.equals("java.lang.reflect.Proxy") && methodName.equals("call");
    }

    private boolean makes(Class<?> type) {
        if (!methodName.equals("<init>") && !methodName.equals("fillInStackTrace")) return false;
        while (type != null && !type.getName().equals(declaringClass)) type = type.getSuperclass();
        return type != null;
    }

    public String getClassName() { return declaringClass; }
    public String getMethodName() { return methodName; }
    public String getFileName() { return fileName; }
    public int getLineNumber() { return lineNumber; }
    public boolean isNativeMethod() { return lineNumber == -2; }
    public String getModuleName() { return moduleName; }
    public String getModuleVersion() { return moduleVersion; }
    public String getClassLoaderName() { return classLoaderName; }

    public String toString() {
        String module = moduleName == null ? "" : moduleVersion == null ? moduleName : moduleName + "@" + moduleVersion;
        if (classLoaderName != null) module = classLoaderName + "/" + module;
        if (!module.isEmpty()) module += "/";
        String place = isNativeMethod() ? "Native Method" : fileName == null ? "Unknown Source"
                : lineNumber < 0 ? fileName : fileName + ":" + lineNumber;
        return module + declaringClass + "." + methodName + "(" + place + ")";
    }

    public boolean equals(Object object) {
        return object instanceof StackTraceElement other && lineNumber == other.lineNumber && declaringClass.equals(other.declaringClass)
                && methodName.equals(other.methodName)
                && (fileName == null ? other.fileName == null : fileName.equals(other.fileName));
    }

    public int hashCode() { return 31 * (31 * declaringClass.hashCode() + methodName.hashCode()) + lineNumber; }
}
