package java.lang;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import jdk.internal.reflect.Reflection;

/** What the library's other packages may do with classes and their members. Nothing here checks access unless it says so. */
public final class Members {
    public static final int ARRAY_LENGTH = 8, ARRAY_DATA = 16;

    private Members() {}

    public static native boolean isInitialized(Class<?> type);
    static native void runInitializer(Class<?> type);
    private static native Object newObject(Class<?> type);

    public static void initialize(Class<?> type) {
        if (!isInitialized(type)) linkAndInitialize(type);
    }

    private static void linkAndInitialize(Class<?> type) {
        if (Release.OPEN_WORLD && Mirror.definerOf(type) != null) Classes.link(type);
        runInitializer(type);
    }

    /** An instance on which no constructor has run. */
    public static Object allocate(Class<?> type) throws InstantiationException {
        if (Modifier.isAbstract(type.getModifiers()) || type == Class.class) throw new InstantiationException(type.getName());
        if (!Release.OPEN_WORLD && !Outline.of(type).isInstantiable()) throw Classes.miss("An instance of " + type.getName(), type);
        initialize(type);
        return newObject(type);
    }

    /** As {@code Class.newInstance}, which checks access, and lets out whatever the constructor throws. */
    static Object newInstance(Class<?> type, Class<?> caller) throws InstantiationException, IllegalAccessException {
        if (type == Class.class) throw new IllegalAccessException("Can not call newInstance() on the Class for java.lang.Class");
        MethodSlot constructor = declaredMethod(type, "<init>", "()V");
        if (constructor == null) {
            Throwable cause = new NoSuchMethodException(type.getName() + ".<init>()");
            throw (InstantiationException) new InstantiationException(type.getName()).initCause(cause);
        }
        Reflection.ensureMemberAccess(caller, type, type, constructor.modifiers);
        if (Modifier.isAbstract(type.getModifiers())) throw new InstantiationException();
        return constructor.construct(new Object[0]);
    }

    /** From the start of an instance; or a static field's address. */
    public static long offset(Field field) { return slotOf(field).offset(); }

    public static boolean hasStaticInitializer(Class<?> type) { return declaredMethod(type, "<clinit>", "()V") != null; }

    public static FieldSlot slotOf(Field field) {
        for (FieldSlot slot : Outline.of(field.getDeclaringClass()).fields()) {
            if (slot.name == field.getName() && slot.type() == field.getType()) return slot;
        }
        throw new InternalError(field.getName());
    }

    public static MethodSlot slotOf(Executable executable) {
        String name = executable instanceof java.lang.reflect.Method ? executable.getName() : "<init>";
        for (MethodSlot slot : Outline.of(executable.getDeclaringClass()).methods()) {
            if (slot.name == name && slot.parameterCount() == executable.getParameterCount() && slot.root().equals(executable)) return slot;
        }
        throw new InternalError(name);
    }

    public static MethodSlot declaredMethod(Class<?> type, String name, String descriptor) {
        if (!Outline.exists(type)) return null;
        for (MethodSlot slot : Outline.of(type).methods()) if (slot.name.equals(name) && slot.descriptor.equals(descriptor)) return slot;
        return null;
    }

    /** As the JVM resolves a method (JVMS 5.4.3.3, 5.4.3.4), or null. */
    public static MethodSlot resolveMethod(Class<?> type, String name, String descriptor) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            MethodSlot found = declaredMethod(each, name, descriptor);
            if (found != null) return found;
        }
        MethodSlot ofObject = type.isInterface() ? declaredMethod(Object.class, name, descriptor) : null;
        return ofObject != null && ofObject.isPublic() ? ofObject : inInterfaces(type, name, descriptor, null);
    }

    /** The most specific of {@code best} and the methods in the interfaces above a type. */
    private static MethodSlot inInterfaces(Class<?> type, String name, String descriptor, MethodSlot best) {
        for (Class<?> above : type.getInterfaces()) {
            MethodSlot found = declaredMethod(above, name, descriptor);
            if (found == null || found.isStatic() || found.isPrivate()) best = inInterfaces(above, name, descriptor, best);
            else if (best == null || best.owner.isAssignableFrom(above)) best = found;
        }
        return type.getSuperclass() == null ? best : inInterfaces(type.getSuperclass(), name, descriptor, best);
    }

    /** As the JVM resolves a field (JVMS 5.4.3.2), or null. */
    public static FieldSlot resolveField(Class<?> type, String name, Class<?> fieldType) {
        if (type == null || !Outline.exists(type)) return null;
        for (FieldSlot slot : Outline.of(type).fields()) if (slot.name.equals(name) && slot.type() == fieldType) return slot;
        for (Class<?> above : type.getInterfaces()) {
            FieldSlot found = resolveField(above, name, fieldType);
            if (found != null) return found;
        }
        return resolveField(type.getSuperclass(), name, fieldType);
    }

    /** Throws what it is given, checked or not. */
    @SuppressWarnings("unchecked")
    public static <T extends Throwable> RuntimeException rethrow(Throwable exception) throws T { throw (T) exception; }
}
