import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Proxy;
import java.net.*;
import java.util.*;
import java.util.function.*;

/** Loaders with name spaces of their own, resources and services. The class path has a jar with resources. */
public class Loading extends Show {
    public interface Greeter { String greet(); }
    public static class Polite implements Greeter { public String greet() { return "hello"; } }
    public static class Shared { public static int size(Part part) { return part.size; } static int secret() { return 1; } }

    public static class Part implements Greeter {
        static int made;
        public int size = ++made;
        public String greet() { return "part " + size; }
    }

    static class Oops extends RuntimeException {}

    /** What each loader has a copy of. */
    public static class Plugin implements Function<String, Object> {
        static { System.out.println("Plugin is initialised in " + Plugin.class.getClassLoader().getName()); }

        Part part = new Part();

        static int sum(Part[] parts) { int sum = 0; for (Part each : parts) sum += each.size; return sum; }

        public Object apply(String what) {
            Supplier<Part> supplier = Part::new;
            switch (what) {
                case "part": return supplier.get();
                case "loop": int total = 0; for (int i = 0; i < 300; i++) total += sum(new Part[] {part, part}); return total;
                case "catch": try { throw new Oops(); } catch (Oops oops) { return oops.getStackTrace()[0].getClassName(); }
                case "pass": return Shared.size(part);
                case "package": return Shared.secret();
                case "missing": return new Polite();
                default: try { return Class.forName(what).getClassLoader().getName(); } catch (Exception absent) { return absent; }
            }
        }
    }

    public static class Secret implements Greeter { public String greet() { return getClass().isHidden() + " " + (Secret.class == getClass()); } }

    static byte[] bytesOf(String name) throws IOException {
        try (InputStream file = Loading.class.getResourceAsStream(name + ".class")) { return file.readAllBytes(); }
    }

    static class Isolating extends ClassLoader {
        Isolating(String name) { super(name, Loading.class.getClassLoader()); }

        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("Polite")) throw new ClassNotFoundException(name);
            if (!List.of("Loading$Plugin", "Loading$Part", "Loading$Oops").contains(name)) return super.loadClass(name, resolve);
            System.gc();
            try {
                return findLoadedClass(name) != null ? findLoadedClass(name) : define(name, bytesOf(name));
            } catch (IOException exception) {
                throw new UncheckedIOException(exception);
            }
        }
    }

    @SuppressWarnings("unchecked")
    static Function<String, Object> pluginIn(ClassLoader loader) throws Exception {
        return (Function<String, Object>) loader.loadClass("Loading$Plugin").getConstructor().newInstance();
    }

    static void nameSpaces() throws Exception {
        Isolating one = new Isolating("one");
        Function<String, Object> first = pluginIn(one), second = pluginIn(new Isolating("two"));
        new Part();
        for (var plugin : List.of(first, second, first)) show(() -> ((Greeter) plugin.apply("part")).greet() + " " + plugin.apply("loop"));
        show(() -> (Part) first.apply("part"));
        for (String what : List.of("catch", "Loading$Part", "Loading$Shared", "Loading$Polite", "missing")) {
            show(() -> { try { return first.apply(what); } catch (NoClassDefFoundError error) { return error; } });
        }
        for (String what : List.of("pass", "package")) fails(() -> second.apply(what));
        show(() -> first.getClass().getDeclaredField("part").getType().getClassLoader().getName());
        show(() -> one.define("Loading$Part", bytesOf("Loading$Part")));
        fails(() -> one.define("Other", bytesOf("Loading$Secret")));
        fails(() -> one.define(null, new byte[9]));
        fails(() -> one.define("java.lang.Mine", new byte[9]));
        Object proxy = Proxy.newProxyInstance(one, new Class<?>[] {Greeter.class}, (self, method, arguments) -> "proxied");
        show(() -> ((Greeter) proxy).greet() + " " + proxy.getClass().getClassLoader().getName());
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytesOf("Loading$Secret"), true).lookupClass();
        show(() -> ((Greeter) hidden.getConstructor().newInstance()).greet() + " " + hidden.getName().replaceAll("0x.*", ""));
        show(() -> new Secret().greet());
    }

    static String read(URL url) throws IOException {
        try (InputStream stream = url.openStream()) { return new String(stream.readAllBytes()); }
    }

    static void resources() throws Exception {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (URL url : Collections.list(loader.getResources("data/a b.txt"))) show(() -> url + " " + read(url) + read(new URL(url, "next.txt")));
        show(() -> loader.getResource("absent") + " " + loader.getResource("/data/next.txt") + " " + Loading.class.getResource("/data/next.txt"));
        show(() -> String.class.getResource("Void.class") + " " + Loading.class.getProtectionDomain().getCodeSource().getLocation());
        for (Greeter greeter : ServiceLoader.load(Greeter.class)) show(greeter::greet);

        URL folder = Loading.class.getProtectionDomain().getCodeSource().getLocation();
        URL jar = ((JarURLConnection) loader.getResource("data/next.txt").openConnection()).getJarFileURL();
        try (URLClassLoader apart = new URLClassLoader("apart", new URL[] {folder, jar}, null)) {
            show(() -> pluginIn(apart).apply("pass") + " " + read(apart.getResource("data/next.txt")));
            for (Object provider : ServiceLoader.load(apart.loadClass("Loading$Greeter"), apart)) show(() -> provider instanceof Greeter);
        }
    }

    public static void main(String[] arguments) throws Exception {
        nameSpaces();
        resources();
    }
}
