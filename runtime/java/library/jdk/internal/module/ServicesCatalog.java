package jdk.internal.module;

import java.util.ArrayList;
import java.util.List;
import jdk.internal.access.SharedSecrets;

/** The providers that the JDK's modules declare: those of one loader, or all. An executable has none. */
public final class ServicesCatalog {
    public record ServiceProvider(Module module, String providerName) {}

    private final ClassLoader loader;
    private final ModuleLayer layer;

    private ServicesCatalog(ClassLoader loader, ModuleLayer layer) {
        this.loader = loader;
        this.layer = layer;
    }

    public static ServicesCatalog getServicesCatalogOrNull(ClassLoader loader) { return new ServicesCatalog(loader, null); }

    public static ServicesCatalog of(ModuleLayer layer) { return new ServicesCatalog(null, layer); }

    public List<ServiceProvider> findServices(String service) {
        List<ServiceProvider> found = new ArrayList<>();
        if (!Release.OPEN_WORLD) return found;
        String row = Facts.lookUp(Release.PROVIDERS, service);
        for (String name : row == null ? new String[0] : row.split(" ")) {
            Module module = SharedSecrets.getJavaLangAccess().jdkModuleWith(name.substring(0, name.lastIndexOf('.')));
            if (layer == null ? module.getClassLoader() == loader : module.getLayer() == layer) found.add(new ServiceProvider(module, name));
        }
        return found;
    }
}
