package jdk.internal.reflect;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;

/** What a {@code Method} or a {@code Constructor} calls through, once it has checked access. */
public final class SlotCaller implements MethodAccessor, ConstructorAccessor {
    private final MethodSlot slot;
    /** What a constructor makes. For serialisation, that is a subclass of its own class. */
    private final Class<?> made;

    SlotCaller(MethodSlot slot, Class<?> made) {
        this.slot = slot;
        this.made = made;
        slot.requireCode();
    }

    /** A copy in which each argument has its parameter's type. */
    public static Object[] fitted(MethodSlot slot, Object[] arguments) {
        Class<?>[] types = slot.parameterTypes();
        int count = arguments == null ? 0 : arguments.length;
        if (count != types.length) {
            String counts = Release.FEATURE < 18 ? "" : ": " + count + " expected: " + types.length;
            throw new IllegalArgumentException("wrong number of arguments" + counts);
        }
        Object[] fitted = new Object[count];
        for (int i = 0; i < count; i++) {
            Object given = arguments[i];
            if (given == null && types[i].isPrimitive()) throw new IllegalArgumentException();
            if (types[i].isPrimitive()) fitted[i] = Primitives.widen(given, Primitives.letter(types[i]));
            else if (types[i].isInstance(given)) fitted[i] = given;
            if (given != null && fitted[i] == null) throw new IllegalArgumentException("argument type mismatch");
        }
        return fitted;
    }

    public Object invoke(Object receiver, Object[] arguments) throws InvocationTargetException {
        if (slot.isStatic()) {
            Members.initialize(slot.owner);
        } else if (!slot.owner.isAssignableFrom(receiver.getClass())) {
            throw new IllegalArgumentException(Release.FEATURE < 22 ? "object is not an instance of declaring class"
                    : "object of type " + receiver.getClass().getName() + " is not an instance of " + slot.owner.getName());
        }
        Object[] fitted = fitted(slot, arguments);
        try {
            return slot.isStatic() ? slot.call(null, fitted) : slot.dispatch(receiver, fitted);
        } catch (Throwable exception) {
            throw new InvocationTargetException(exception);
        }
    }

    /** A method that depends on its caller finds it on the stack. */
    public Object invoke(Object receiver, Object[] arguments, Class<?> caller) throws InvocationTargetException {
        return invoke(receiver, arguments);
    }

    public Object newInstance(Object[] arguments) throws InstantiationException, InvocationTargetException {
        if (Modifier.isAbstract(made.getModifiers())) throw new InstantiationException();
        Object instance = Members.allocate(made);
        Object[] fitted = fitted(slot, arguments);
        try {
            slot.call(instance, fitted);
        } catch (Throwable exception) {
            throw new InvocationTargetException(exception);
        }
        return instance;
    }
}
