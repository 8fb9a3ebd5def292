package java.lang;

import java.lang.reflect.*;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** A class's members, as {@code Class} gives them. The types of a member are loaded only when it is asked for. */
final class Declarations {
    private final Class<?> type;
    private volatile Class<?>[] interfaces;
    private volatile Method[] publicMethods;

    private Declarations(Class<?> type) { this.type = type; }

    static Declarations of(Class<?> type) {
        Mirror mirror = Mirror.of(type);
        return mirror.declarations != null ? mirror.declarations : (mirror.declarations = new Declarations(type));
    }

    Class<?>[] interfaces() {
        if (interfaces != null) return interfaces;
        if (type.isArray()) return interfaces = new Class<?>[] {Cloneable.class, java.io.Serializable.class};
        return interfaces = type.isPrimitive() ? new Class<?>[0] : Outline.of(type).interfaces();
    }

    /** The JDK hides the fields on which access control rests. */
    private FieldSlot[] fieldSlots() {
        boolean isGuarded = type == ClassLoader.class || type == Module.class || type == AccessibleObject.class
                || type == Field.class || type == Method.class || type == Constructor.class;
        return isGuarded || !Outline.exists(type) ? new FieldSlot[0] : Outline.of(type).fields();
    }

    private MethodSlot[] methodSlots() { return Outline.exists(type) ? Outline.of(type).methods() : new MethodSlot[0]; }

    /** Adds the class and its supertypes, in the order in which a field is looked for. */
    private Set<Class<?>> withSupertypes(Set<Class<?>> found) {
        if (!found.add(type)) return found;
        for (Class<?> above : interfaces()) of(above).withSupertypes(found);
        return type.getSuperclass() == null ? found : of(type.getSuperclass()).withSupertypes(found);
    }

    /** The public ones, with those inherited; or else all that the class declares. */
    private List<FieldSlot> fieldSlots(boolean isPublic) {
        if (!isPublic) return Arrays.asList(fieldSlots());
        List<FieldSlot> found = new ArrayList<>();
        for (Class<?> each : withSupertypes(new LinkedHashSet<>())) {
            for (FieldSlot slot : of(each).fieldSlots()) if (slot.isPublic()) found.add(slot);
        }
        return found;
    }

    Field[] fields(boolean isPublic) {
        List<FieldSlot> slots = fieldSlots(isPublic);
        Field[] fields = new Field[slots.size()];
        for (int i = 0; i < fields.length; i++) fields[i] = slots.get(i).reflected();
        return fields;
    }

    Field field(String name, boolean isPublic) throws NoSuchFieldException {
        Objects.requireNonNull(name);
        for (FieldSlot slot : fieldSlots(isPublic)) if (slot.name.equals(name)) return slot.reflected();
        throw new NoSuchFieldException(name);
    }

    /** The roots of the methods that the class declares: all, or those of a name. */
    Method[] declaredMethods(String name, boolean isPublic) {
        List<Method> found = new ArrayList<>();
        for (MethodSlot slot : methodSlots()) {
            boolean fits = slot.isMethod() && (name == null || slot.name.equals(name)) && (!isPublic || slot.isPublic());
            if (fits) found.add((Method) slot.root());
        }
        return found.toArray(new Method[0]);
    }

    /** Likewise for the public ones, with those inherited. */
    private Method[] publicMethods(String name) {
        if (name == null && publicMethods != null) return publicMethods;
        PublicMethods merged = new PublicMethods();
        for (Method method : declaredMethods(name, true)) merged.merge(method);
        if (type.getSuperclass() != null) for (Method method : of(type.getSuperclass()).publicMethods(name)) merged.merge(method);
        for (Class<?> above : interfaces()) {
            for (Method method : of(above).publicMethods(name)) if (!Modifier.isStatic(method.getModifiers())) merged.merge(method);
        }
        return name == null ? publicMethods = merged.toArray() : merged.toArray();
    }

    Method[] methods(boolean isPublic) {
        Method[] methods = isPublic ? publicMethods(null).clone() : declaredMethods(null, false);
        for (int i = 0; i < methods.length; i++) methods[i] = (Method) Roots.copy(methods[i]);
        return methods;
    }

    /** Of several that differ only in their results, the one with the narrowest. Null if there is none. */
    Method findMethod(String name, Class<?>[] parameters, boolean isPublic) {
        Objects.requireNonNull(name);
        Method best = narrowest(declaredMethods(name, isPublic), parameters);
        if (best == null && isPublic) best = narrowest(publicMethods(name), parameters);
        return best == null ? null : (Method) Roots.copy(best);
    }

    private static Method narrowest(Method[] methods, Class<?>[] parameters) {
        Method best = null;
        for (Method method : methods) {
            if (!areSame(method.getParameterTypes(), parameters)) continue;
            Class<?> result = method.getReturnType();
            if (best == null || best.getReturnType() != result && best.getReturnType().isAssignableFrom(result)) best = method;
        }
        return best;
    }

    Method method(String name, Class<?>[] parameters, boolean isPublic) throws NoSuchMethodException {
        Method method = findMethod(name, parameters, isPublic);
        if (method == null) throw noSuchMethod(name, parameters);
        return method;
    }

    Constructor<?>[] constructors(boolean isPublic) {
        List<Executable> found = new ArrayList<>();
        for (MethodSlot slot : methodSlots()) if (slot.isConstructor() && (!isPublic || slot.isPublic())) found.add(slot.reflected());
        return found.toArray(new Constructor<?>[0]);
    }

    @SuppressWarnings("unchecked")
    <T> Constructor<T> constructor(Class<?>[] parameters, boolean isPublic) throws NoSuchMethodException {
        int count = parameters == null ? 0 : parameters.length;
        for (MethodSlot slot : methodSlots()) {
            boolean fits = slot.isConstructor() && (!isPublic || slot.isPublic()) && slot.parameterCount() == count;
            if (fits && areSame(slot.parameterTypes(), parameters)) return (Constructor<T>) slot.reflected();
        }
        throw noSuchMethod("<init>", parameters);
    }

    static boolean areSame(Class<?>[] declared, Class<?>[] given) {
        if (declared.length != (given == null ? 0 : given.length)) return false;
        for (int i = 0; i < declared.length; i++) if (declared[i] != given[i]) return false;
        return true;
    }

    private NoSuchMethodException noSuchMethod(String name, Class<?>[] parameters) {
        StringBuilder text = new StringBuilder(type.getName()).append('.').append(name).append('(');
        for (int i = 0; parameters != null && i < parameters.length; i++) {
            text.append(i == 0 ? "" : ",").append(parameters[i] == null ? "null" : parameters[i].getName());
        }
        return new NoSuchMethodException(text.append(')').toString());
    }

    RecordComponent[] components() {
        Outline outline = Outline.of(type);
        int at = outline.attribute("Record");
        RecordComponent[] components = new RecordComponent[at == 0 ? 0 : outline.u2(at)];
        at += 2;
        for (int i = 0; i < components.length; i++, at = outline.afterAttributes(at + 4)) {
            String name = outline.getUTF8At(outline.u2(at)), descriptor = outline.getUTF8At(outline.u2(at + 2));
            MethodSlot accessor = Members.declaredMethod(type, name, "()" + descriptor);
            components[i] = Roots.newComponent(type, name, Classes.resolveDescriptor(type, descriptor),
                    accessor == null ? null : (Method) accessor.reflected(), outline.signature(at + 4),
                    outline.content(at + 4, "RuntimeVisibleAnnotations"), outline.content(at + 4, "RuntimeVisibleTypeAnnotations"));
        }
        return components;
    }
}
