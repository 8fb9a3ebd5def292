import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Writes the source of {@code java.lang.Release}: facts about the JDK that runs this, which our library could otherwise
 * get only through class loaders and resource bundles. {@code Facts} reads the tables.
 */
public class DescribeJdk {
    private static final List<String> PROPERTIES = List.of(
            "java.class.version", "java.runtime.version", "java.specification.name", "java.specification.vendor",
            "java.specification.version", "java.version", "java.version.date", "java.vm.specification.name",
            "java.vm.specification.vendor", "java.vm.specification.version");
    private static final List<String> CHARSETS = List.of("US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE");

    private static final List<String> lines = new ArrayList<>();

    public static void main(String[] arguments) throws IOException {
        lines.add("package java.lang; public interface Release extends World {");
        lines.add("int FEATURE = " + Runtime.version().feature() + ";");
        constant("HOME", System.getProperty("java.home"));
        table("PROPERTIES", PROPERTIES.stream().map(key -> key + "=" + System.getProperty(key)));
        table("CHARSETS", CHARSETS.stream().flatMap(DescribeJdk::charsetNames));
        PrintStream errors = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream())); // JDK 25 warns of each three-letter zone.
        table("SHORT_ZONE_NAMES", zoneNames(TimeZone.SHORT));
        table("LONG_ZONE_NAMES", zoneNames(TimeZone.LONG));
        System.setErr(errors);
        List<Module> modules = ModuleLayer.boot().modules().stream().sorted(Comparator.comparing(Module::getName)).toList();
        table("MODULES", modules.stream().map(each -> each.getName() + "=" + loaderName(each)));
        table("PACKAGES", modules.stream().flatMap(DescribeJdk::packages));
        table("PROVIDERS", providers(modules));
        lines.add("}");
        Files.write(Path.of(arguments[0]), lines);
    }

    private static Stream<String> charsetNames(String name) {
        Stream<String> names = Stream.concat(Stream.of(name), Charset.forName(name).aliases().stream());
        return names.sorted().map(alias -> alias.toUpperCase(Locale.ROOT) + "=" + name);
    }

    /** For standard time, and then for daylight saving. */
    private static Stream<String> zoneNames(int style) {
        return Stream.of(TimeZone.getAvailableIDs()).map(TimeZone::getTimeZone).map(zone -> zone.getID() + "="
                + zone.getDisplayName(false, style, Locale.US) + "|" + zone.getDisplayName(true, style, Locale.US));
    }

    private static String loaderName(Module module) { return module.getClassLoader() == null ? "" : module.getClassLoader().getName(); }

    /** Each with a letter, for whether it is open, exported or neither, and then its module. */
    private static Stream<String> packages(Module module) {
        return module.getPackages().stream().sorted()
                .map(name -> name + "=" + (module.isOpen(name) ? 'o' : module.isExported(name) ? 'e' : '-') + module.getName());
    }

    private static Stream<String> providers(List<Module> modules) {
        Map<String, String> byService = new TreeMap<>();
        for (Module module : modules) {
            for (var provided : module.getDescriptor().provides()) {
                byService.merge(provided.service(), String.join(" ", provided.providers()), (first, more) -> first + " " + more);
            }
        }
        return byService.entrySet().stream().map(Object::toString);
    }

    private static void table(String name, Stream<String> rows) { constant(name, "\n" + String.join("\n", rows.toList()) + "\n"); }

    private static void constant(String name, String value) {
        StringBuilder literal = new StringBuilder();
        for (char c : value.toCharArray()) {
            if (c > '~') literal.append(String.format("\\u%04x", (int) c));
            else if (c < ' ' || c == '"' || c == '\\') literal.append(String.format("\\%03o", (int) c));
            else literal.append(c);
        }
        lines.add("String " + name + " = \"" + literal + "\";");
    }
}
