package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URL;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import jdk.internal.access.SharedSecrets;
import jdk.internal.module.ServicesCatalog;

/** What the JDK asks of the null loader. */
public final class BootLoader {
    private static ConcurrentHashMap<?, ?> values;

    private BootLoader() {}

    /** The runtime finds the JDK's native methods when they are first called. */
    public static void loadLibrary(String name) {}

    public static boolean hasClassPath() { return false; }
    public static Module getUnnamedModule() { return SharedSecrets.getJavaLangAccess().bootUnnamedModule(); }
    public static ServicesCatalog getServicesCatalog() { return ServicesCatalog.getServicesCatalogOrNull(null); }
    public static Class<?> loadClass(Module module, String name) { return Class.forName(module, name); }
    public static Package getDefinedPackage(String name) { return Packages.BOOT.ofJdk(name, null); }
    public static Stream<Package> packages() { return Arrays.stream(Packages.BOOT.toArray()); }
    public static URL findResource(String name) { return Resources.first(Resources.locate(name, false)); }
    public static Enumeration<URL> findResources(String name) { return Resources.all(Resources.locate(name, false)); }

    public static synchronized ConcurrentHashMap<?, ?> getClassLoaderValueMap() {
        return values != null ? values : (values = new ConcurrentHashMap<>());
    }

    /** It reads no class of the class path, which a loader under this one may be about to define for itself. */
    public static Class<?> loadClassOrNull(String name) {
        Module module = SharedSecrets.getJavaLangAccess().jdkModuleWith(name.substring(0, Math.max(name.lastIndexOf('.'), 0)));
        return module == null || module.getClassLoader() != null ? null : Class.forName(module, name);
    }

    public static URL findResource(String module, String name) {
        return findResourceAsStream(module, name) == null ? null : Resources.url("jrt:/" + module + "/" + name);
    }

    public static InputStream findResourceAsStream(String module, String name) {
        byte[] bytes = module == null ? null : Classes.read("jrt:/" + module + "/" + name);
        return bytes == null ? null : new ByteArrayInputStream(bytes);
    }
}
