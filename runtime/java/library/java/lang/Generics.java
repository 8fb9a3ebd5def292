package java.lang;

import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.StringJoiner;
import sun.reflect.generics.factory.CoreReflectionFactory;
import sun.reflect.generics.repository.ClassRepository;
import sun.reflect.generics.scope.ClassScope;

/** A class's generic signature, which the JDK parses. */
final class Generics {
    private Generics() {}

    /** Null if it has none. */
    private static ClassRepository of(Class<?> type) {
        Mirror mirror = Mirror.of(type);
        String signature = mirror.generics == null && Outline.exists(type) ? Outline.of(type).signature() : null;
        if (signature != null) mirror.generics = parse(type, signature);
        return mirror.generics;
    }

    private static ClassRepository parse(Class<?> type, String signature) {
        return ClassRepository.make(signature, CoreReflectionFactory.make(type, ClassScope.make(type)));
    }

    @SuppressWarnings("unchecked")
    static <T> TypeVariable<Class<T>>[] parameters(Class<T> type) {
        return (TypeVariable<Class<T>>[]) (of(type) == null ? new TypeVariable<?>[0] : of(type).getTypeParameters());
    }

    static Type superclass(Class<?> type) { return type.isInterface() || of(type) == null ? type.getSuperclass() : of(type).getSuperclass(); }

    static Type[] interfaces(Class<?> type) { return of(type) == null ? type.getInterfaces() : of(type).getSuperInterfaces(); }

    /** As {@code toGenericString}. */
    static String describe(Class<?> type) {
        if (type.isPrimitive()) return type.toString();
        Class<?> element = type.elementType();
        StringJoiner variables = new StringJoiner(",", "<", ">").setEmptyValue("");
        for (TypeVariable<?> variable : element.getTypeParameters()) variables.add(withBounds(variable));
        String brackets = type.getTypeName().substring(element.getName().length());
        return (type.isArray() ? "" : keywords(type)) + element.getName() + variables + brackets;
    }

    private static String keywords(Class<?> type) {
        String modifiers = Modifier.toString(type.getModifiers() & Modifier.classModifiers());
        String sort = type.isAnnotation() ? "@interface " : type.isInterface() ? "interface "
                : type.isEnum() ? "enum " : type.isRecord() ? "record " : "class ";
        return (modifiers.isEmpty() ? "" : modifiers + " ") + (Release.FEATURE >= 23 ? sealing(type) : "") + sort;
    }

    private static String sealing(Class<?> type) {
        if (Modifier.isFinal(type.getModifiers())) return "";
        if (type.isSealed()) return "sealed ";
        boolean isUnderSealed = type.getSuperclass() != null && type.getSuperclass().isSealed();
        for (Class<?> above : type.getInterfaces()) isUnderSealed |= above.isSealed();
        return isUnderSealed ? "non-sealed " : "";
    }

    private static String withBounds(TypeVariable<?> variable) {
        Type[] bounds = variable.getBounds();
        if (bounds.length == 1 && bounds[0] == Object.class) return variable.getName();
        StringJoiner text = new StringJoiner(" & ", variable.getName() + " extends ", "");
        for (Type bound : bounds) text.add(bound.getTypeName());
        return text.toString();
    }
}
