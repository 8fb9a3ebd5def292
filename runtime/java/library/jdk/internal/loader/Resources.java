package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.*;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.jar.JarFile;
import jdk.internal.access.SharedSecrets;

/**
 * The URLs of resources on the class path and in the JDK. They are spelled as {@code java} spells them, but the runtime
 * reads them: it has the jars open already, and an executable holds their contents.
 */
public final class Resources {
    private Resources() {}

    public static String packageOf(String resource) { return resource.substring(0, Math.max(resource.lastIndexOf('/'), 0)).replace('/', '.'); }

    /** Of the JDK's resources, a loader shows only class files. */
    static List<String> locate(String name, boolean withClassPath) {
        List<String> urls = new ArrayList<>();
        Module module = name.endsWith(".class") ? SharedSecrets.getJavaLangAccess().jdkModuleWith(packageOf(name)) : null;
        String inJdk = module == null ? null : "jrt:/" + module.getName() + "/" + name;
        if (inJdk != null && Classes.read(inJdk) != null) urls.add(inJdk);
        String lines = withClassPath && urls.isEmpty() ? Classes.locate(name) : "";
        for (int at = 0, end; (end = lines.indexOf('\n', at)) >= 0; at = end + 1) urls.add(lines.substring(at, end));
        return urls;
    }

    static URL first(List<String> urls) { return urls.isEmpty() ? null : url(urls.get(0)); }

    static Enumeration<URL> all(List<String> texts) {
        List<URL> urls = new ArrayList<>();
        for (String text : texts) urls.add(url(text));
        return Collections.enumeration(urls);
    }

    public static URL url(String text) {
        int colon = text.indexOf(':');
        try {
            return new URL(text.substring(0, colon), "", -1, text.substring(colon + 1), new Handler());
        } catch (MalformedURLException impossible) {
            throw new InternalError(impossible);
        }
    }

    public static final class Handler extends URLStreamHandler {
        /** None of these has a host. */
        protected InetAddress getHostAddress(URL url) { return null; }

        protected URLConnection openConnection(URL url) throws IOException {
            return url.getProtocol().equals("jar") ? new InJar(url) : new Plain(url);
        }
    }

    private static byte[] read(URL url) throws IOException {
        byte[] bytes = Classes.read(url.getProtocol() + ":" + url.getFile());
        if (bytes != null) return bytes;
        if (!url.getProtocol().equals("file")) throw new FileNotFoundException(url.toString());
        try (InputStream file = new java.io.FileInputStream(path(url))) {
            return file.readAllBytes();
        }
    }

    /** For a header, which is absent if the resource is. */
    private static long size(URL url) {
        try {
            return read(url).length;
        } catch (IOException absent) {
            return -1;
        }
    }

    private static String path(URL file) { return sun.net.www.ParseUtil.decode(file.getPath()); }

    private static final class Plain extends URLConnection {
        Plain(URL url) { super(url); }

        public void connect() throws IOException { read(url); }
        public InputStream getInputStream() throws IOException { return new ByteArrayInputStream(read(url)); }
        public long getContentLengthLong() { return size(url); }
        public long getLastModified() { return new java.io.File(path(url)).lastModified(); }
    }

    private static final class InJar extends JarURLConnection {
        InJar(URL url) throws MalformedURLException { super(url); }

        public void connect() throws IOException { if (getEntryName() != null) read(url); }
        public InputStream getInputStream() throws IOException { return new ByteArrayInputStream(read(url)); }
        public long getContentLengthLong() { return size(url); }
        public long getLastModified() { return new java.io.File(path(getJarFileURL())).lastModified(); }
        public JarFile getJarFile() throws IOException { return new JarFile(path(getJarFileURL())); }
    }
}
