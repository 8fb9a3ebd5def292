package java.lang.reflect;

import jdk.internal.access.JavaLangReflectAccess;
import jdk.internal.reflect.ConstructorAccessor;

/** Makes and copies the JDK's reflective objects, whose constructors only this package may call. */
public final class Roots {
    private Roots() {}

    public static JavaLangReflectAccess access() { return new ReflectAccess(); }

    public static Field newField(Class<?> owner, String name, Class<?> type, int modifiers, boolean isTrustedFinal, int slot,
            String signature, byte[] annotations) {
        return new Field(owner, name, type, modifiers, isTrustedFinal, slot, signature, annotations);
    }

    public static Method newMethod(Class<?> owner, String name, Class<?>[] parameters, Class<?> result, Class<?>[] exceptions,
            int modifiers, int slot, String signature, byte[] annotations, byte[] parameterAnnotations, byte[] defaultValue) {
        return new Method(owner, name, parameters, result, exceptions, modifiers, slot, signature, annotations,
                parameterAnnotations, defaultValue);
    }

    public static Constructor<?> newConstructor(Class<?> owner, Class<?>[] parameters, Class<?>[] exceptions, int modifiers,
            int slot, String signature, byte[] annotations, byte[] parameterAnnotations) {
        return new Constructor<>(owner, parameters, exceptions, modifiers, slot, signature, annotations, parameterAnnotations);
    }

    public static Parameter newParameter(String name, int modifiers, Executable owner, int index) {
        return new Parameter(name, modifiers, owner, index);
    }

    public static RecordComponent newComponent(Class<?> owner, String name, Class<?> type, Method accessor, String signature,
            byte[] annotations, byte[] typeAnnotations) {
        return new RecordComponent(owner, name, type, accessor, signature, annotations, typeAnnotations);
    }

    public static Field copy(Field root) { return root.copy(); }

    public static Executable copy(Executable root) { return root instanceof Method method ? method.copy() : ((Constructor<?>) root).copy(); }

    /** Makes a constructor accessible, and decides what it does. */
    public static Constructor<?> rewire(Constructor<?> constructor, ConstructorAccessor accessor) {
        constructor.setConstructorAccessor(accessor);
        constructor.override = true;
        return constructor;
    }
}
