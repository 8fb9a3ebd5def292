package java.lang;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** The boot layer, which has the JDK's modules, and the empty one. No other can be made. */
public final class ModuleLayer {
    private static final ModuleLayer EMPTY = new ModuleLayer(), BOOT = new ModuleLayer();

    private ModuleLayer() {}

    public static ModuleLayer boot() { return BOOT; }
    public static ModuleLayer empty() { return EMPTY; }

    public List<ModuleLayer> parents() { return this == BOOT ? List.of(EMPTY) : List.of(); }

    public Optional<Module> findModule(String name) { return Optional.ofNullable(this == BOOT ? Module.named(name.toString()) : null); }

    public ClassLoader findLoader(String name) {
        return findModule(name).orElseThrow(() -> new IllegalArgumentException("Module " + name + " not known to this layer")).getClassLoader();
    }

    public Set<Module> modules() {
        Set<Module> modules = new LinkedHashSet<>();
        for (String row : this == BOOT ? Release.MODULES.strip().split("\n") : new String[0]) {
            modules.add(Module.named(row.substring(0, row.indexOf('='))));
        }
        return Collections.unmodifiableSet(modules);
    }

    public String toString() {
        StringJoiner names = new StringJoiner(", ");
        for (Module module : modules()) names.add(module.getName());
        return names.toString();
    }
}
