package java.lang;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import jdk.internal.loader.BootLoader;
import jdk.internal.loader.ClassLoaders;

/** The JDK's makes protection domains and tables of native libraries for each loader, which every program would pay for. */
public abstract class ClassLoader {
    /** The loaders that have defined a class. The runtime knows each by its index, from 1. */
    private static final ArrayList<ClassLoader> definers = new ArrayList<>();
    private static final HashMap<Class<?>, Boolean> parallelCapable = new HashMap<>();

    private final ClassLoader parent;
    private final String name;
    private final Module unnamedModule = new Module(null, this);
    /** The classes that it has defined, or has been asked for by the runtime and has given. */
    private final HashMap<String, Class<?>> known = new HashMap<>();
    /** By the names of classes; null unless it is parallel capable. */
    private final HashMap<String, Object> locks;
    final Packages packages = new Packages();
    private int number;
    private ConcurrentHashMap<?, ?> values;
    /** Null until it is told about assertions. A package's key ends in a dot, and the default's is null. */
    private HashMap<String, Boolean> assertions;

    protected ClassLoader() { this(null, getSystemClassLoader()); }

    protected ClassLoader(ClassLoader parent) { this(null, parent); }

    protected ClassLoader(String name, ClassLoader parent) {
        if (name != null && name.isEmpty()) throw new IllegalArgumentException("name must be non-empty or null");
        this.name = name;
        this.parent = parent;
        locks = isParallelCapable(getClass()) ? new HashMap<>() : null;
    }

    public static ClassLoader getSystemClassLoader() { return ClassLoaders.appClassLoader(); }
    public static ClassLoader getPlatformClassLoader() { return ClassLoaders.platformClassLoader(); }
    static ClassLoader getClassLoader(Class<?> caller) { return caller == null ? null : caller.getClassLoader(); }

    public String getName() { return name; }
    public final ClassLoader getParent() { return parent; }
    public final Module getUnnamedModule() { return unnamedModule; }

    private boolean isBuiltIn() { return this instanceof ClassLoaders.BuiltIn; }

    /** The built-in loaders share the name space 0. */
    int number() {
        synchronized (definers) {
            if (number == 0 && !isBuiltIn() && definers.add(this)) number = definers.size();
            return number;
        }
    }

    static ClassLoader numbered(int number) {
        synchronized (definers) {
            return definers.get(number - 1);
        }
    }

    /** As HotSpot names a loader in its errors. */
    static String describe(ClassLoader loader) {
        if (loader == null) return "'bootstrap'";
        String name = loader.name == null ? loader.getClass().getName() : "'" + loader.name + "'";
        return loader.isBuiltIn() ? name : name + " @" + Integer.toHexString(System.identityHashCode(loader));
    }

    static String home(Class<?> type) {
        Module module = type.getModule();
        return (module.isNamed() ? "module " + module.getName() : "unnamed module") + " of loader " + describe(type.getClassLoader());
    }

    synchronized ConcurrentHashMap<?, ?> values() { return values != null ? values : (values = new ConcurrentHashMap<>()); }

    // Finding classes.

    public Class<?> loadClass(String name) throws ClassNotFoundException { return loadClass(name, false); }

    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> type = findLoadedClass(name);
            try {
                if (type == null) type = parent == null ? BootLoader.loadClassOrNull(name) : parent.loadClass(name, false);
            } catch (ClassNotFoundException absent) {
                // Then it is this loader's turn.
            }
            return type != null ? type : findClass(name);
        }
    }

    final Class<?> loadClass(Module module, String name) { return module.find(name); }

    protected Class<?> findClass(String name) throws ClassNotFoundException { throw new ClassNotFoundException(name); }

    protected Class<?> findClass(String moduleName, String name) {
        try {
            return moduleName == null ? findClass(name) : null;
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }

    protected final Class<?> findSystemClass(String name) throws ClassNotFoundException { return getSystemClassLoader().loadClass(name); }

    protected final void resolveClass(Class<?> type) { Objects.requireNonNull(type); }

    protected final Class<?> findLoadedClass(String name) {
        synchronized (known) {
            return known.get(name);
        }
    }

    /** Loads a class as the JVM does, which holds a loader to its first answer. Null if it gives none of that name. */
    Class<?> initiate(String name) throws ClassNotFoundException {
        Class<?> type = findLoadedClass(name);
        if (type != null) return type;
        synchronized (locks == null && !isBuiltIn() ? this : new Object()) {
            type = loadClass(name);
        }
        if (type == null || !type.getName().equals(name)) return null;
        synchronized (known) {
            known.putIfAbsent(name, type);
            return known.get(name);
        }
    }

    private static boolean isParallelCapable(Class<?> type) {
        synchronized (parallelCapable) {
            return parallelCapable.containsKey(type);
        }
    }

    protected static boolean registerAsParallelCapable() {
        Class<? extends ClassLoader> caller = Classes.caller(0).asSubclass(ClassLoader.class);
        if (caller.getSuperclass() != ClassLoader.class && !isParallelCapable(caller.getSuperclass())) return false;
        synchronized (parallelCapable) {
            parallelCapable.put(caller, true);
        }
        return true;
    }

    public final boolean isRegisteredAsParallelCapable() { return locks != null || isBuiltIn(); }

    protected Object getClassLoadingLock(String name) {
        if (locks == null) return this;
        synchronized (locks) {
            locks.putIfAbsent(Objects.requireNonNull(name), new Object());
            return locks.get(name);
        }
    }

    // Defining classes.

    protected final Class<?> defineClass(byte[] bytes, int offset, int length) { return defineClass(null, bytes, offset, length, null); }

    protected final Class<?> defineClass(String name, byte[] bytes, int offset, int length) {
        return defineClass(name, bytes, offset, length, null);
    }

    protected final Class<?> defineClass(String name, ByteBuffer buffer, ProtectionDomain domain) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return defineClass(name, bytes, 0, bytes.length, domain);
    }

    protected final Class<?> defineClass(String name, byte[] bytes, int offset, int length, ProtectionDomain domain) {
        if (name != null && (name.indexOf('/') >= 0 || name.startsWith("["))) throw new NoClassDefFoundError("IllegalName: " + name);
        if (name != null) checkPackage(name);
        if (offset < 0 || length < 0 || length > bytes.length - offset) throw new ArrayIndexOutOfBoundsException();
        Class<?> type = define(name == null ? "" : name, Arrays.copyOfRange(bytes, offset, offset + length), false, null);
        Mirror.of(type).domain = domain;
        register(type);
        return type;
    }

    private static void checkPackage(String name) {
        if (name.startsWith("java.")) throw new SecurityException("Prohibited package name: " + name.substring(0, name.lastIndexOf('.')));
    }

    /** An empty name leaves it to the class file. For one that ends in a dot, it gives null unless the class is in that package. */
    Class<?> define(String name, byte[] bytes, boolean isHidden, Class<?> nestHost) {
        if (!Release.OPEN_WORLD) throw new UnsupportedOperationException("An executable can define no class; use `lowerdeck java`");
        Class<?> type = Classes.define(number(), name, bytes, isHidden, nestHost);
        if (type == null) return null;
        Mirror mirror = Mirror.of(type);
        mirror.definer = this;
        mirror.isHidden = isHidden;
        mirror.nestHost = nestHost;
        checkPackage(type.getName());
        return type;
    }

    void register(Class<?> type) {
        synchronized (known) {
            if (known.putIfAbsent(type.getName(), type) != null) {
                String where = type.getName() + " is in " + home(type) + ", parent loader " + describe(parent);
                throw new LinkageError("loader " + describe(this) + " attempted duplicate "
                        + (type.isInterface() ? "interface" : "class") + " definition for " + type.getName() + ". (" + where + ")");
            }
        }
        if (!isBuiltIn()) packages.add(new Package(type.getPackageName(), unnamedModule));
    }

    protected final void setSigners(Class<?> type, Object[] signers) { Mirror.of(type).signers = signers; }

    protected String findLibrary(String name) { return null; }

    // Resources.

    protected URL findResource(String name) { return null; }
    protected URL findResource(String moduleName, String name) throws IOException { return moduleName == null ? findResource(name) : null; }
    protected Enumeration<URL> findResources(String name) throws IOException { return Collections.emptyEnumeration(); }

    public URL getResource(String name) {
        Objects.requireNonNull(name);
        URL url = parent == null ? BootLoader.findResource(name) : parent.getResource(name);
        return url != null ? url : findResource(name);
    }

    public Enumeration<URL> getResources(String name) throws IOException {
        Objects.requireNonNull(name);
        ArrayList<URL> urls = Collections.list(parent == null ? BootLoader.findResources(name) : parent.getResources(name));
        Enumeration<URL> own = findResources(name);
        while (own != null && own.hasMoreElements()) urls.add(own.nextElement());
        return Collections.enumeration(urls);
    }

    public Stream<URL> resources(String name) {
        try {
            return Collections.list(getResources(name)).stream();
        } catch (IOException exception) {
            throw new UncheckedIOException(exception);
        }
    }

    public InputStream getResourceAsStream(String name) {
        URL url = getResource(name);
        try {
            return url == null ? null : url.openStream();
        } catch (IOException exception) {
            return null;
        }
    }

    public static URL getSystemResource(String name) { return getSystemClassLoader().getResource(name); }
    public static Enumeration<URL> getSystemResources(String name) throws IOException { return getSystemClassLoader().getResources(name); }
    public static InputStream getSystemResourceAsStream(String name) { return getSystemClassLoader().getResourceAsStream(name); }

    // Packages.

    protected Package definePackage(String name, String specTitle, String specVersion, String specVendor,
            String implTitle, String implVersion, String implVendor, URL sealBase) {
        Package added = new Package(name, specTitle, specVersion, specVendor, implTitle, implVersion, implVendor, sealBase, this);
        if (packages.add(added) != added) throw new IllegalArgumentException(name);
        return added;
    }

    public final Package getDefinedPackage(String name) {
        Package found = packages.get(Objects.requireNonNull(name, "name cannot be null"));
        if (found != null || !isBuiltIn()) return found;
        Class<?> member = this == getSystemClassLoader() ? Classes.anyIn(name) : null;
        return member != null ? member.getPackage() : packages.ofJdk(name, this);
    }

    public final Package[] getDefinedPackages() { return packages.toArray(); }

    protected Package getPackage(String name) {
        Package found = getDefinedPackage(name);
        return found != null ? found : parent == null ? BootLoader.getDefinedPackage(name) : parent.getPackage(name);
    }

    protected Package[] getPackages() {
        Package[] above = parent == null ? Packages.BOOT.toArray() : parent.getPackages(), own = getDefinedPackages();
        Package[] all = Arrays.copyOf(above, above.length + own.length);
        System.arraycopy(own, 0, all, above.length, own.length);
        return all;
    }

    // Assertions.

    public void setDefaultAssertionStatus(boolean enabled) { setAssertions(null, enabled); }
    public void setPackageAssertionStatus(String name, boolean enabled) { setAssertions((name == null ? "" : name) + ".", enabled); }
    public void setClassAssertionStatus(String name, boolean enabled) { setAssertions(name, enabled); }

    public synchronized void clearAssertionStatus() {
        assertions = null;
        setDefaultAssertionStatus(false);
    }

    private synchronized void setAssertions(String key, boolean enabled) {
        if (assertions == null) assertions = new HashMap<>();
        assertions.put(key, enabled);
        Class.assertionJudge = this;
    }

    /** For a class of any loader. */
    boolean wantsAssertions(Class<?> type) { return type.getClassLoader().assertionStatus(type.getName()); }

    private synchronized boolean assertionStatus(String name) {
        if (assertions == null) return SystemProperties.assertions;
        Boolean status = assertions.get(name);
        if (status == null && name.indexOf('.') < 0) status = assertions.get(".");
        for (int dot = name.lastIndexOf('.'); status == null && dot > 0; dot = name.lastIndexOf('.', dot - 1)) {
            status = assertions.get(name.substring(0, dot + 1));
        }
        return status != null ? status : assertions.getOrDefault(null, SystemProperties.assertions);
    }
}
