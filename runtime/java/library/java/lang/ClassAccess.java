package java.lang;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Roots;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import jdk.internal.loader.BootLoader;
import jdk.internal.module.ServicesCatalog;
import jdk.internal.reflect.ConstantPool;
import sun.reflect.annotation.AnnotationType;

/** The part of {@code JavaLangAccess} that concerns classes, their loaders and their modules. */
public interface ClassAccess {
    default ConstantPool getConstantPool(Class<?> type) { return Annotations.pool(type); }
    default byte[] getRawClassAnnotations(Class<?> type) { return Annotations.raw(type, Annotations.ON_CLASS); }
    default byte[] getRawClassTypeAnnotations(Class<?> type) { return Annotations.raw(type, Annotations.ON_TYPES); }
    default byte[] getRawExecutableTypeAnnotations(Executable code) { return Members.slotOf(code).typeAnnotations(); }
    default Map<Class<? extends Annotation>, Annotation> getDeclaredAnnotationMap(Class<?> type) { return Annotations.of(type).declared; }
    default AnnotationType getAnnotationType(Class<?> type) { return Mirror.of(type).annotationType; }
    default int classFileVersion(Class<?> type) { return Outline.of(Outline.exists(type) ? type : Object.class).version(); }
    default ProtectionDomain protectionDomain(Class<?> type) { return type.getProtectionDomain(); }
    default Object classData(Class<?> type) { return Mirror.of(type).classData; }

    default boolean casAnnotationType(Class<?> type, AnnotationType expected, AnnotationType value) {
        Mirror mirror = Mirror.of(type);
        synchronized (mirror) {
            if (mirror.annotationType != expected) return false;
            mirror.annotationType = value;
            return true;
        }
    }

    default List<Method> getDeclaredPublicMethods(Class<?> type, String name, Class<?>... parameters) {
        List<Method> found = new ArrayList<>();
        for (Method method : Declarations.of(type).declaredMethods(name, true)) {
            if (Declarations.areSame(method.getParameterTypes(), parameters)) found.add((Method) Roots.copy(method));
        }
        return found;
    }

    default Method findMethod(Class<?> type, boolean isPublic, String name, Class<?>... parameters) {
        return Declarations.of(type).findMethod(name, parameters, isPublic);
    }

    /** Defines a class beside another, as a lookup does. Null if it belongs in another package. */
    default Class<?> defineBeside(Class<?> neighbour, byte[] bytes, boolean isHidden, boolean isNestmate, Object data) {
        ClassLoader loader = neighbour.getClassLoader();
        if (neighbour.getModule().isNamed()) throw new UnsupportedOperationException("No class can be added to " + neighbour.getModule());
        Class<?> type = loader.define(neighbour.getPackageName() + ".", bytes, isHidden, isNestmate ? neighbour.getNestHost() : null);
        if (type == null) return null;
        Mirror.of(type).domain = Mirror.of(neighbour).domain;
        Mirror.of(type).classData = data;
        if (!isHidden) loader.register(type);
        Classes.link(type);
        return type;
    }

    default Class<?> defineClass(ClassLoader loader, String name, byte[] bytes, ProtectionDomain domain, String source) {
        return loader.defineClass(name, bytes, 0, bytes.length, domain);
    }

    default Class<?> findBootstrapClassOrNull(String name) { return BootLoader.loadClassOrNull(name); }
    default String getLoaderNameID(ClassLoader loader) { return loader == null ? "null" : ClassLoader.describe(loader); }
    default ConcurrentHashMap<?, ?> createOrGetClassLoaderValueMap(ClassLoader loader) { return loader.values(); }

    default Module bootUnnamedModule() { return Module.BOOT_UNNAMED; }
    default Module jdkModuleWith(String packageName) { return Module.ofPackage(packageName); }
    default Module jdkModule(String name) { return Module.named(name); }
    default Stream<ModuleLayer> layers(ClassLoader loader) { return Stream.empty(); }
    default ServicesCatalog getServicesCatalog(ModuleLayer layer) { return ServicesCatalog.of(layer); }
    default void addExports(Module module, String name) { module.add(name, false); }
    default void addExports(Module module, String name, Module other) { module.add(name, false); }
    default void addExportsToAllUnnamed(Module module, String name) { module.add(name, false); }
    default void addOpens(Module module, String name, Module other) { module.add(name, true); }
    default void addOpensToAllUnnamed(Module module, String name) { module.add(name, true); }
    default void addReads(Module module, Module other) {}
    default void addReadsAllUnnamed(Module module) {}
    default void addUses(Module module, Class<?> service) {}
    default void ensureNativeAccess(Module module, Class<?> owner, String method, Class<?> caller, boolean isJni) {}
}
