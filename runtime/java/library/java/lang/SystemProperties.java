package java.lang;

/** A short list, since a hash table would be most of a small program. */
final class SystemProperties {
    static boolean assertions;
    /** C strings of the form {@code key=value}, which most programs never ask for. */
    static long unread;
    static int unreadCount;
    private static SystemProperties first;

    private final String key, value;
    private final SystemProperties next = first;

    private SystemProperties(String key, String value) {
        this.key = key;
        this.value = value;
    }

    private static void readCommandLine() {
        for (; unreadCount > 0; unreadCount--, unread += VM.length(unread) + 1) {
            String definition = VM.text(unread);
            int equals = definition.indexOf('=');
            first = new SystemProperties(definition.substring(0, equals), definition.substring(equals + 1));
        }
    }

    static synchronized String set(String key, String value) {
        String previous = get(key);
        first = new SystemProperties(key, value);
        return previous;
    }

    static synchronized String get(String key) {
        if (key == null) throw new NullPointerException("key can't be null");
        if (key.isEmpty()) throw new IllegalArgumentException("key can't be empty");
        readCommandLine();
        for (SystemProperties entry = first; entry != null; entry = entry.next) {
            if (entry.key.equals(key)) return entry.value;
        }
        switch (key) {
            case "line.separator": return "\n";
            case "file.separator": return "/";
            case "path.separator": return ":";
            case "file.encoding": return "UTF-8";
            case "os.name": return "Linux";
            case "os.arch": return "amd64";
            case "java.io.tmpdir": return "/tmp";
            case "java.version": case "java.specification.version": return "" + Release.FEATURE;
            case "java.vendor": case "java.vm.name": return "lowerdeck";
            case "user.dir": return System.getenv("PWD");
            case "user.home": return System.getenv("HOME");
            case "user.name": return System.getenv("USER");
            default: return null;
        }
    }
}
