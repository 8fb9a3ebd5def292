package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URL;
import java.util.Enumeration;
import java.util.List;

/** The loaders of the class path and of the JDK's outer modules. The runtime reads their classes and resources. */
public final class ClassLoaders {
    private static final BuiltIn PLATFORM = new PlatformClassLoader(), APP = new AppClassLoader(PLATFORM);

    private ClassLoaders() {}

    public static ClassLoader platformClassLoader() { return PLATFORM; }
    public static ClassLoader appClassLoader() { return APP; }

    public abstract static class BuiltIn extends ClassLoader {
        BuiltIn(String name, ClassLoader parent) { super(name, parent); }

        private Class<?> find(String name) {
            Class<?> type = Classes.findBuiltIn(name);
            return type == null || this == APP || type.getModule().isNamed() ? type : null;
        }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException { return findClass(name); }
        protected Class<?> findClass(String moduleName, String name) { return find(name); }

        protected Class<?> findClass(String name) throws ClassNotFoundException {
            Class<?> type = find(name);
            if (type == null) throw new ClassNotFoundException(name);
            return type;
        }

        /** The texts of the URLs. Those of the JDK come first, as its loaders are asked first. */
        private List<String> locate(String name) { return Resources.locate(name, this == APP); }

        public URL getResource(String name) { return Resources.first(locate(name)); }
        public Enumeration<URL> getResources(String name) { return Resources.all(locate(name)); }
        protected URL findResource(String name) { return getResource(name); }
        protected Enumeration<URL> findResources(String name) { return getResources(name); }

        public InputStream getResourceAsStream(String name) {
            List<String> urls = locate(name);
            byte[] bytes = urls.isEmpty() ? null : Classes.read(urls.get(0));
            return bytes == null ? null : new ByteArrayInputStream(bytes);
        }
    }

    private static final class PlatformClassLoader extends BuiltIn {
        PlatformClassLoader() { super("platform", null); }
    }

    private static final class AppClassLoader extends BuiltIn {
        AppClassLoader(ClassLoader parent) { super("app", parent); }
    }
}
