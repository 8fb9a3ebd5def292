package java.lang;

/** A short list, since a hash table would be most of a small program, until someone asks for the table. */
final class SystemProperties {
    static boolean assertions;
    /** C strings of the form {@code key=value}, which most programs never ask for. One without a key stands for {@code -ea}. */
    static long unread;
    static int unreadCount;
    private static SystemProperties first;
    private static java.util.Properties table;

    private final String key, value;
    private final SystemProperties next = first;

    private SystemProperties(String key, String value) {
        this.key = key;
        this.value = value;
    }

    private static native long userName();
    private static native long userHome();

    private static void define(String definition) {
        int equals = definition.indexOf('=');
        if (equals > 0) define(definition.substring(equals + 1), definition.substring(0, equals));
    }

    private static void define(String value, String... keys) {
        for (String key : keys) first = new SystemProperties(key, value);
    }

    private static void defineLocale(String name, String category) {
        int bar = name.indexOf('_');
        define(bar < 0 ? name : name.substring(0, bar), "user.language".concat(category));
        if (bar >= 0) define(name.substring(bar + 1), "user.country".concat(category));
    }

    private static void read() {
        if (first != null) return;
        define("\n", "line.separator");
        define("/", "file.separator");
        define(":", "path.separator");
        define("UTF-8", "file.encoding", "native.encoding", "sun.jnu.encoding");
        if (Release.FEATURE >= 19) define("UTF-8", "stdout.encoding", "stderr.encoding");
        if (Release.FEATURE >= 25) define("UTF-8", "stdin.encoding");
        String messages = HostLocale.nameFor(false), formats = HostLocale.nameFor(true);
        defineLocale(messages, "");
        if (!messages.concat("_").startsWith(formats.concat("_"))) defineLocale(formats, ".format");
        define("UnicodeLittle", "sun.io.unicode.encoding");
        define("release", "jdk.debug");
        define("mixed mode", "java.vm.info");
        define("", "java.library.path", "java.vendor.url");
        define(Facts.jdkHome().concat("/lib"), "sun.boot.library.path");
        define("64", "sun.arch.data.model");
        define("little", "sun.cpu.endian");
        define("Linux", "os.name");
        define("amd64", "os.arch");
        define(VM.text(VM.systemRelease()), "os.version");
        define("/tmp", "java.io.tmpdir");
        define("" + Release.FEATURE, "java.vm.version");
        define(Facts.jdkHome(), "java.home");
        for (int at = 1, end; (end = Release.PROPERTIES.indexOf('\n', at)) >= 0; at = end + 1) define(Release.PROPERTIES.substring(at, end));
        define("lowerdeck", "java.vendor", "java.vm.name", "java.vm.vendor", "java.runtime.name");
        define(VM.text(VM.workingFolder()), "user.dir");
        define(VM.text(userHome()), "user.home");
        define(VM.text(userName()), "user.name");
        long word = unread;
        for (int i = 0; i < unreadCount; i++, word += VM.length(word) + 1) define(VM.text(word));
    }

    static synchronized String set(String key, String value) {
        String previous = get(key);
        if (table == null) first = new SystemProperties(key, value);
        else if (value == null) table.remove(key);
        else table.setProperty(key, value);
        return previous;
    }

    static synchronized String get(String key) {
        if (key == null) throw new NullPointerException("key can't be null");
        if (key.isEmpty()) throw new IllegalArgumentException("key can't be empty");
        if (table != null) return table.getProperty(key);
        read();
        for (SystemProperties entry = first; entry != null; entry = entry.next) {
            if (entry.key.equals(key)) return entry.value;
        }
        return null;
    }

    static synchronized java.util.Properties all() {
        if (table != null) return table;
        read();
        java.util.Properties all = new java.util.Properties();
        for (SystemProperties entry = first; entry != null; entry = entry.next) {
            if (get(entry.key) != null) all.put(entry.key, get(entry.key));
        }
        return table = all;
    }

    /** Null brings back those with which the program started. */
    static synchronized void replace(java.util.Properties properties) {
        table = properties;
        if (properties == null) first = null;
    }
}
