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

    private static void define(String value, String... keys) {
        for (String key : keys) first = new SystemProperties(key, value);
    }

    private static void read() {
        if (first != null) return;
        define("\n", "line.separator");
        define("/", "file.separator");
        define(":", "path.separator");
        define("UTF-8", "file.encoding");
        define("Linux", "os.name");
        define("amd64", "os.arch");
        define(VM.text(VM.systemRelease()), "os.version");
        define("/tmp", "java.io.tmpdir");
        define("" + Release.FEATURE, "java.version", "java.specification.version", "java.runtime.version", "java.vm.version");
        define("lowerdeck", "java.vendor", "java.vm.name", "java.vm.vendor", "java.runtime.name");
        define(VM.text(VM.workingFolder()), "user.dir");
        define(System.getenv("HOME"), "user.home");
        define(System.getenv("USER"), "user.name");
        for (; unreadCount > 0; unreadCount--, unread += VM.length(unread) + 1) {
            String definition = VM.text(unread);
            int equals = definition.indexOf('=');
            define(definition.substring(equals + 1), definition.substring(0, equals));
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
        read();
        for (SystemProperties entry = first; entry != null; entry = entry.next) {
            if (entry.key.equals(key)) return entry.value;
        }
        return null;
    }

    static synchronized java.util.Properties all() {
        read();
        java.util.Properties all = new java.util.Properties();
        for (SystemProperties entry = first; entry != null; entry = entry.next) {
            if (get(entry.key) != null) all.put(entry.key, get(entry.key));
        }
        return all;
    }
}
