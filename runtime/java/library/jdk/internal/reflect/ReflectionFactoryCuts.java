package jdk.internal.reflect;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Roots;

/** The JDK's accessors stand on generated classes, or on its own method handles. */
final class ReflectionFactoryCuts {
    static FieldAccessor newFieldAccessor(ReflectionFactory factory, Field field, boolean isAccessible) {
        FieldSlot slot = Members.slotOf(field);
        return new SlotFieldAccessor(slot, slot.isFinal() && !isAccessible || slot.isTrustedFinal());
    }

    static MethodAccessor newMethodAccessor(ReflectionFactory factory, Method method) { return new SlotCaller(Members.slotOf(method), null); }

    static MethodAccessor newMethodAccessor(ReflectionFactory factory, Method method, boolean isCallerSensitive) {
        return newMethodAccessor(factory, method);
    }

    static ConstructorAccessor newConstructorAccessor(ReflectionFactory factory, Constructor<?> constructor) {
        return new SlotCaller(Members.slotOf(constructor), constructor.getDeclaringClass());
    }

    /** For serialisation: a superclass's constructor, which makes an instance of {@code type}. */
    static Constructor<?> generateConstructor(ReflectionFactory factory, Class<?> type, Constructor<?> constructor) {
        MethodSlot slot = Members.slotOf(constructor);
        if (!slot.owner.isAssignableFrom(type)) throw new UnsupportedOperationException(constructor + " not a superclass of " + type.getName());
        return Roots.rewire(slot.newConstructor(), new SlotCaller(slot, type));
    }
}
