package java.lang;

import java.util.HashMap;

/**
 * The questions that the library asks about classes. vm/questions.py answers them under the JIT. An executable has a
 * table of answers, and lacks those that its build did not foresee.
 */
public final class Classes {
    private static final char CLASS = 'C', OUTLINE = 'O', LINK = 'L', DEFINE = 'D', RESOLVED = 'R', PROXY = 'P',
            LOCATE = 'U', READ = 'B', ANY_IN_PACKAGE = 'A';

    /** A caller's class, by the address of its name. */
    private record Caller(long name, Class<?> type) {}

    private static final Caller[] callers = new Caller[256];
    /** Saves calls of Python. An executable's answers are quick as they are. */
    private static final HashMap<String, Class<?>> found = Release.OPEN_WORLD ? new HashMap<>() : null;

    private Classes() {}

    /** A question is a topic, a text that a zero ends, and perhaps data. The answer is an address, or 0. */
    private static native long ask(byte[] question);
    private static native boolean isLeftOut(byte[] name);
    private static native long callerName(int depth);
    /** A class or a string literal. */
    static native Object objectAt(int address);

    private static long ask(char topic, String text) { return ask(VM.terminated(topic + text)); }

    /** An error is a descriptor without a name, which throws when it is initialised. */
    private static Class<?> classIn(long answer) {
        Class<?> type = (Class<?>) objectAt((int) answer);
        if (type != null && VM.getByte(null, type.nameText()) == 0) Members.runInitializer(type);
        return type;
    }

    /** An answer that is a count and so many bytes. It lasts until this thread's next question. */
    static byte[] bytesAt(long address) {
        byte[] bytes = new byte[VM.getInt(null, address)];
        VM.move(null, address + 4, bytes, Members.ARRAY_DATA, bytes.length);
        return bytes;
    }

    /** What an executable throws for a thing that its build left out. */
    public static Error miss(String what, String flag) {
        return new UnsatisfiedLinkError(what + " was not built into this executable; build it with " + flag);
    }

    static Error miss(String what, Class<?> owner) { return miss(what, keeping(owner.getName())); }

    private static String keeping(String name) { return "--reflect '" + name + "'"; }

    /** By its internal name, which for a class of the JDK or of the class path is that of its file. Null if there is none. */
    static Class<?> find(String internalName) { return Release.OPEN_WORLD ? findOnce(internalName) : classIn(ask(CLASS, internalName)); }

    private static Class<?> findOnce(String internalName) {
        synchronized (found) {
            Class<?> known = found.get(internalName);
            if (known != null) return known;
        }
        Class<?> type = classIn(ask(CLASS, internalName));
        synchronized (found) {
            if (type != null) found.put(internalName, type);
        }
        return type;
    }

    /** A class of the JDK or of the class path, or null. */
    public static Class<?> findBuiltIn(String name) {
        if (name.indexOf('/') >= 0 || name.indexOf('#') >= 0 || name.indexOf(0) >= 0) return null;
        String path = name.replace('.', '/');
        Class<?> type = find(path);
        if (type == null && isLeftOut(VM.terminated(path + ".class"))) throw miss("The class " + name, keeping(name));
        return type;
    }

    /** A class of the class path that has been loaded in this package, or null. */
    static Class<?> anyIn(String packageName) { return classIn(ask(ANY_IN_PACKAGE, packageName.replace('.', '/'))); }

    /** As {@code Class.forName}. Without a loader, it looks in the JDK and on the class path. */
    static Class<?> load(String name, ClassLoader loader) throws ClassNotFoundException {
        if (name.startsWith("[")) return loadArray(name, loader);
        Class<?> type = name.indexOf('/') >= 0 ? null : loader == null ? findBuiltIn(name) : loader.initiate(name);
        if (type == null) throw new ClassNotFoundException(name);
        return type;
    }

    private static Class<?> loadArray(String name, ClassLoader loader) throws ClassNotFoundException {
        int dimensions = 0;
        while (name.startsWith("[", dimensions)) dimensions++;
        String element = name.substring(dimensions);
        Class<?> type = null;
        if (element.length() == 1 && "ZBCSIJFD".contains(element)) type = Class.primitive(element.charAt(0));
        if (element.startsWith("L") && element.endsWith(";") && !element.startsWith("L[")) {
            type = load(element.substring(1, element.length() - 1), loader);
        }
        if (type == null || dimensions > 255) throw new ClassNotFoundException(name.replace('.', '/'));
        for (; dimensions > 0; dimensions--) type = type.arrayType();
        return type;
    }

    /** The class that a name in a class file stands for. */
    static Class<?> resolve(Class<?> user, String name) {
        if (user.isHidden() && name.equals(Mirror.withoutNumber(Mirror.internalName(user)))) return user;
        if (name.indexOf('#') >= 0) return find(name);
        try {
            return load(name.replace('/', '.'), name.startsWith("java/") ? null : Mirror.definerOf(user));
        } catch (ClassNotFoundException absent) {
            throw (Error) new NoClassDefFoundError(name).initCause(absent);
        }
    }

    static Class<?> resolveDescriptor(Class<?> user, String descriptor) {
        if (descriptor.length() == 1) return Class.primitive(descriptor.charAt(0));
        return resolve(user, descriptor.startsWith("L") ? descriptor.substring(1, descriptor.length() - 1) : descriptor);
    }

    /**
     * The class that called a method, which is the one that calls this if {@code depth} is zero. Frames of reflection do
     * not count. An executable knows all the program's classes by name, so one that it lacks is the library's.
     */
    public static Class<?> caller(int depth) {
        long name = callerName(depth + 2);
        int index = (int) (name >> 2) & (callers.length - 1);
        Caller known = callers[index];
        if (known != null && known.name == name) return known.type;
        Class<?> type = name == 0 ? null : find(hostName(VM.text(name)));
        return (callers[index] = new Caller(name, type == null ? Object.class : type)).type;
    }

    private static String hostName(String name) {
        int end = name.indexOf(Mirror.CALL_SITE_INFIX);
        return end < 0 ? name : name.substring(0, end);
    }

    static long outline(Class<?> type) {
        long address = ask(OUTLINE, Mirror.internalName(type));
        if (address == 0) throw miss("The description of " + type.getName(), type);
        return address;
    }

    /** Verifies a class that a loader has defined. */
    static void link(Class<?> type) { classIn(ask(LINK, Mirror.internalName(type))); }

    /** A hidden class may join the nest of {@code host}. */
    static Class<?> define(int loader, String name, byte[] bytes, boolean isHidden, Class<?> host) {
        String nest = host == null ? "" : Mirror.internalName(host);
        byte[] head = VM.terminated(DEFINE + (loader + ";" + isHidden + ";" + nest + ";" + name.replace('.', '/')));
        byte[] question = new byte[head.length + bytes.length];
        System.arraycopy(head, 0, question, 0, head.length);
        System.arraycopy(bytes, 0, question, head.length, bytes.length);
        return classIn(ask(question));
    }

    /** The compiler calls this, for a name in a class that the loader has defined. */
    static void resolveForCompiler(int loader, long nameText) {
        String name = VM.text(nameText), outcome;
        try {
            outcome = Mirror.internalName(load(name.replace('/', '.'), ClassLoader.numbered(loader)));
        } catch (ClassNotFoundException absent) {
            outcome = "NoClassDefFoundError;" + name;
        } catch (LinkageError error) {
            outcome = error.getClass().getSimpleName() + ";" + error.getMessage();
        } catch (Throwable other) {
            outcome = "NoClassDefFoundError;" + name + " (its loader threw " + other + ")";
        }
        ask(RESOLVED, loader + ";" + name + ";" + outcome);
    }

    /** A new subclass of {@code Proxy}. An executable has one for each list of interfaces that was kept. */
    public static Class<?> proxy(ClassLoader loader, Class<?>[] interfaces) {
        StringBuilder question = new StringBuilder().append(loader == null ? 0 : loader.number());
        for (Class<?> each : interfaces) question.append(';').append(Mirror.internalName(each));
        Class<?> proxy = classIn(ask(PROXY, question.toString()));
        if (proxy == null) {
            String names = question.substring(question.indexOf(";") + 1).replace(';', '+').replace('/', '.');
            throw miss("A proxy for " + names, keeping(names));
        }
        Mirror.of(proxy).definer = loader;
        if (loader == null) Mirror.of(proxy).module = Module.BOOT_UNNAMED;
        return proxy;
    }

    /** The URLs of the resources of this name on the class path, each ended by a line feed. */
    public static String locate(String name) {
        if (name.indexOf(0) >= 0) return "";
        long address = ask(LOCATE, name);
        if (address == 0 && isLeftOut(VM.terminated(name))) throw miss("The resource " + name, "--resource '" + name + "'");
        return address == 0 ? "" : new String(bytesAt(address));
    }

    /** What lies at a URL of the class path or of the JDK's image, or null. */
    public static byte[] read(String url) {
        long address = url.indexOf(0) >= 0 ? 0 : ask(READ, url);
        return address == 0 ? null : bytesAt(address);
    }
}
