package java.lang;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Annotation;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.AnnotatedElement;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import jdk.internal.loader.Resources;

/**
 * One of the JDK's modules, or a loader's unnamed one. {@code Release} has the facts. The JDK's modules trust each other,
 * so only what they export and open to unnamed ones is kept.
 */
public final class Module implements AnnotatedElement {
    /** In {@code Release.PACKAGES}, the letter before the name of the package's module. */
    private static final char CONCEALED = '-', OPEN = 'o';
    private static final HashMap<String, Module> named = new HashMap<>();
    static final Module BOOT_UNNAMED = new Module(null, null);

    private final String name;
    private final ClassLoader loader;
    /** The packages that it has exported or opened since, by whether they are open. */
    private HashMap<String, Boolean> added;

    Module(String name, ClassLoader loader) {
        this.name = name;
        this.loader = loader;
    }

    /** Null unless the JDK has it. */
    static Module named(String name) {
        synchronized (named) {
            Module module = named.get(name);
            String loader = module == null ? Facts.lookUp(Release.MODULES, name) : null;
            if (loader != null) named.put(name, module = new Module(name, builtInLoader(loader)));
            return module;
        }
    }

    private static ClassLoader builtInLoader(String name) {
        return name.isEmpty() ? null : name.equals("app") ? ClassLoader.getSystemClassLoader() : ClassLoader.getPlatformClassLoader();
    }

    static Module ofPackage(String name) {
        String row = Facts.lookUp(Release.PACKAGES, name);
        return row == null ? null : named(row.substring(1));
    }

    /** Our library has packages that the JDK lacks. */
    static Module ofClassIn(String packageName) {
        Module module = ofPackage(packageName);
        return module != null ? module : named("java.base");
    }

    public String getName() { return name; }
    public boolean isNamed() { return name != null; }
    public ClassLoader getClassLoader() { return loader; }
    public ModuleLayer getLayer() { return isNamed() ? ModuleLayer.boot() : null; }
    public boolean isNativeAccessEnabled() { return isNamed(); }

    public ModuleDescriptor getDescriptor() {
        return isNamed() ? ModuleDescriptor.read(ByteBuffer.wrap(readOwn("module-info.class")), this::getPackages) : null;
    }

    public Set<String> getPackages() {
        Set<String> found = new HashSet<>();
        if (isNamed()) {
            for (String row : Release.PACKAGES.split("\n")) {
                int equals = row.indexOf('=');
                if (equals > 0 && row.substring(equals + 2).equals(name)) found.add(row.substring(0, equals));
            }
        } else {
            for (Package each : (loader == null ? Packages.BOOT : loader.packages).toArray()) {
                if (each.module() == this) found.add(each.getName());
            }
        }
        return found;
    }

    public boolean isExported(String packageName) { return grants(packageName, null, false); }
    public boolean isOpen(String packageName) { return grants(packageName, null, true); }
    public boolean isExported(String packageName, Module other) { return grants(packageName, Objects.requireNonNull(other), false); }
    public boolean isOpen(String packageName, Module other) { return grants(packageName, Objects.requireNonNull(other), true); }

    /** Without another module, to all. */
    private boolean grants(String packageName, Module other, boolean isOpen) {
        Objects.requireNonNull(packageName);
        if (!isNamed() || other != null && other.isNamed()) return true;
        String row = Facts.lookUp(Release.PACKAGES, packageName);
        if (row == null || !row.substring(1).equals(name)) return false;
        if (isOpen ? row.charAt(0) == OPEN : row.charAt(0) != CONCEALED) return true;
        return other != null && hasAdded(packageName, isOpen);
    }

    private synchronized boolean hasAdded(String packageName, boolean isOpen) {
        Boolean wasOpened = added == null ? null : added.get(packageName);
        if (wasOpened != null && (wasOpened || !isOpen)) return true;
        String item = "," + name + "/" + packageName + ",";
        return listIn("jdk.module.addopens").contains(item) || !isOpen && listIn("jdk.module.addexports").contains(item);
    }

    /** {@code lowerdeck java} passes its options on as properties. */
    private static String listIn(String property) { return "," + System.getProperty(property, "") + ","; }

    synchronized Module add(String packageName, boolean isOpen) {
        if (added == null) added = new HashMap<>();
        added.put(packageName, isOpen || added.getOrDefault(packageName, false));
        return this;
    }

    private Module checkCaller(Class<?> caller) {
        if (isNamed() && !caller.getModule().isNamed()) throw new IllegalCallerException(caller.getModule() + " != " + this);
        return this;
    }

    public Module addExports(String packageName, Module other) { return checkCaller(Classes.caller(0)).add(packageName, false); }
    public Module addReads(Module other) { return checkCaller(Classes.caller(0)); }
    public Module addUses(Class<?> service) { return checkCaller(Classes.caller(0)); }

    public Module addOpens(String packageName, Module other) {
        Module caller = Classes.caller(0).getModule();
        if (!isOpen(packageName, caller)) throw new IllegalCallerException(packageName + " is not open to " + caller);
        return add(packageName, true);
    }

    public boolean canRead(Module other) { return Objects.requireNonNull(other).isNamed() || !isNamed(); }
    public boolean canUse(Class<?> service) { return Objects.requireNonNull(service) != null; }

    /** As {@code Class.forName} with a module. */
    Class<?> find(String className) {
        Objects.requireNonNull(className);
        Class<?> type = loader == null ? null : loader.findLoadedClass(className);
        if (type == null) type = loader == null ? Classes.findBuiltIn(className) : loader.findClass(name, className);
        return type != null && type.getModule() == this ? type : null;
    }

    private byte[] readOwn(String resource) { return Classes.read("jrt:/" + name + "/" + resource); }

    /** As {@code Class.getResource}, which calls this. */
    URL locate(String resource) {
        if (!isNamed()) return (loader == null ? ClassLoader.getSystemClassLoader() : loader).getResource(resource);
        return isVisible(resource, Classes.caller(1)) && readOwn(resource) != null ? Resources.url("jrt:/" + name + "/" + resource) : null;
    }

    /** As {@code Class.getResourceAsStream}, which calls this. */
    InputStream open(String resource) {
        if (!isNamed()) return (loader == null ? ClassLoader.getSystemClassLoader() : loader).getResourceAsStream(resource);
        byte[] bytes = isVisible(resource, Classes.caller(1)) ? readOwn(resource) : null;
        return bytes == null ? null : new ByteArrayInputStream(bytes);
    }

    public InputStream getResourceAsStream(String resource) throws IOException {
        return open(resource.startsWith("/") ? resource.substring(1) : resource);
    }

    private boolean isVisible(String resource, Class<?> caller) {
        String packageName = Resources.packageOf(resource);
        return resource.endsWith(".class") || ofPackage(packageName) != this || isOpen(packageName, caller.getModule());
    }

    public <T extends Annotation> T getAnnotation(Class<T> type) { return type.cast(null); }
    public Annotation[] getAnnotations() { return new Annotation[0]; }
    public Annotation[] getDeclaredAnnotations() { return new Annotation[0]; }

    public String toString() { return isNamed() ? "module " + name : "unnamed module @" + Integer.toHexString(hashCode()); }
}
