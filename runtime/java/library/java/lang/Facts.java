package java.lang;

/** Reads what {@code Release} says of the JDK that the library was compiled against. */
public final class Facts {
    private Facts() {}

    /** The value in a table's line {@code key=value}, or null. */
    public static String lookUp(String table, String key) {
        int line = table.indexOf("\n" + key + "=");
        if (line < 0 || key.indexOf('\n') >= 0) return null;
        int start = line + key.length() + 2;
        return table.substring(start, table.indexOf('\n', start));
    }

    /** An executable that has moved to another machine finds a JDK there by {@code JAVA_HOME}. */
    public static String jdkHome() {
        String named = System.getenv("JAVA_HOME");
        return named == null || VM.permits(VM.terminated(Release.HOME), 0) ? Release.HOME : named;
    }
}
