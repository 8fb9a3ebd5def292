package java.lang;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URL;
import java.security.CodeSource;
import java.security.Permissions;
import java.security.ProtectionDomain;
import java.security.cert.Certificate;
import java.util.HashMap;
import java.util.jar.Attributes;
import java.util.jar.Manifest;
import jdk.internal.loader.Resources;

/** The packages of one loader, and where classes come from. A package of the class path is defined when it is asked for. */
public final class Packages {
    public static final Packages BOOT = new Packages();

    private final HashMap<String, Package> defined = new HashMap<>();

    Packages() {}

    public synchronized Package get(String name) { return defined.get(name); }

    public synchronized Package[] toArray() { return defined.values().toArray(new Package[0]); }

    /** Gives the one of that name that came first. */
    synchronized Package add(Package added) {
        defined.putIfAbsent(added.getName(), added);
        return defined.get(added.getName());
    }

    /** The JDK's packages count as defined from the start. */
    public Package ofJdk(String name, ClassLoader loader) {
        Module module = Module.ofPackage(name);
        return module != null && module.getClassLoader() == loader ? add(new Package(name, module)) : null;
    }

    static Package of(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        Packages packages = loader == null ? BOOT : loader.packages;
        Package known = packages.get(type.getPackageName());
        if (known != null) return known;
        boolean mayBeDescribed = type.isOwn() && !type.getPackageName().isEmpty();
        Package described = mayBeDescribed ? describedInJar(type.getPackageName(), Outline.of(Mirror.hostOf(type)).origin(), loader) : null;
        return packages.add(described != null ? described : new Package(type.getPackageName(), type.getModule()));
    }

    private static Package describedInJar(String name, String origin, ClassLoader loader) {
        byte[] bytes = origin == null || origin.endsWith("/") ? null : Classes.read("jar:" + origin + "!/META-INF/MANIFEST.MF");
        if (bytes == null) return null;
        Manifest manifest;
        try {
            manifest = new Manifest(new ByteArrayInputStream(bytes));
        } catch (IOException damaged) {
            return null;
        }
        Attributes facts = new Attributes(manifest.getMainAttributes()), own = manifest.getAttributes(name.replace('.', '/') + "/");
        if (own != null) facts.putAll(own);
        URL seal = "true".equalsIgnoreCase(facts.getValue("Sealed")) ? Resources.url(origin) : null;
        return new Package(name, facts.getValue("Specification-Title"), facts.getValue("Specification-Version"),
                facts.getValue("Specification-Vendor"), facts.getValue("Implementation-Title"),
                facts.getValue("Implementation-Version"), facts.getValue("Implementation-Vendor"), seal, loader);
    }

    static ProtectionDomain domainOf(Class<?> type) {
        Class<?> host = Mirror.hostOf(type.elementType());
        Mirror mirror = Mirror.of(host);
        if (mirror.domain != null) return mirror.domain;
        ClassLoader loader = host.getClassLoader();
        if (loader == null) {
            Permissions all = new Permissions();
            all.add(new java.security.AllPermission());
            return mirror.domain = new ProtectionDomain(null, all);
        }
        String origin = host.getModule().isNamed() ? "jrt:/" + host.getModule().getName() : Outline.of(host).origin();
        CodeSource source = new CodeSource(origin == null ? null : Resources.url(origin), (Certificate[]) null);
        return mirror.domain = new ProtectionDomain(source, null, loader, null);
    }
}
