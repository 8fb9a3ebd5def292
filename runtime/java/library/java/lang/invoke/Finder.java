package java.lang.invoke;

import static java.lang.invoke.MethodHandleInfo.*;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import sun.invoke.util.VerifyAccess;

/** Resolves members for a lookup, and holds it to the rules of access. */
record Finder(Class<?> user, Class<?> previous, int modes) {
    static final int TRUSTED = -1, VARARGS = 0x80;

    private static String describe(int kind, Class<?> owner, String name, Object type) {
        String signature = type instanceof Class<?> field ? "/" + field.getName() : type.toString();
        return owner.getName() + "." + name + signature + "/" + referenceKindToString(kind);
    }

    private IllegalAccessException denial(String why, Object what) {
        return new IllegalAccessException(why + ": " + what + ", from class " + user.getName() + " (" + user.getModule() + ")");
    }

    boolean canName(Class<?> type) {
        while (type.isArray()) type = type.getComponentType();
        return modes == TRUSTED || type.isPrimitive() || VerifyAccess.isClassAccessible(type, user, previous, modes);
    }

    void checkClass(Class<?> type) throws IllegalAccessException {
        if (!canName(type)) throw denial("symbolic reference class is not accessible", type);
    }

    void check(int kind, Class<?> named, Slot slot) throws IllegalAccessException {
        boolean wantsStatic = kind == REF_getStatic || kind == REF_putStatic || kind == REF_invokeStatic;
        if (slot.isStatic() != wantsStatic) throw denial(slot instanceof FieldSlot ? "no such field" : "no such method", kind, slot);
        if (modes == TRUSTED) return;
        boolean isPut = kind == REF_putField || kind == REF_putStatic;
        if (isPut && slot.isFinal()) throw denial("unexpected set of a final field", kind, slot);
        int modifiers = slot.modifiers;
        if (named.isArray() && slot.name.equals("clone")) modifiers = Modifier.PUBLIC;
        if (kind == REF_newInvokeSpecial) modifiers &= ~Modifier.PROTECTED;
        if (modes != 0 && VerifyAccess.isMemberAccessible(named, slot.owner, modifiers, user, previous, modes)) return;
        String why = slot.isPrivate() ? "member is private" : Modifier.isProtected(slot.modifiers) ? "member is protected"
                : slot.isPublic() ? "access to public member failed" : "member is private to package";
        throw denial(why, kind, slot);
    }

    private IllegalAccessException denial(String why, int kind, Slot slot) {
        Object type = slot instanceof MethodSlot method ? MethodType.methodType(method.returnType(), method.parameterTypes())
                : ((FieldSlot) slot).type();
        return denial(why, describe(kind, slot.owner, slot.name, type));
    }

    /** Another package's protected member serves only the user's own instances. */
    Class<?> receiver(Class<?> named, Slot slot) {
        boolean isRestricted = Modifier.isProtected(slot.modifiers) && modes != TRUSTED && !named.isArray()
                && !VerifyAccess.isSamePackage(slot.owner, user);
        return isRestricted && !user.isAssignableFrom(named) ? user : named;
    }

    MethodHandle handle(int kind, Class<?> named, Slot slot) throws IllegalAccessException {
        check(kind, named, slot);
        if (kind == REF_invokeVirtual && slot.owner.isInterface()) kind = REF_invokeInterface;
        return withArity(new DirectHandle(kind, slot, receiver(named, slot)), slot);
    }

    private static MethodHandle withArity(MethodHandle handle, Slot slot) {
        return handle.withVarargs(slot instanceof MethodSlot && (slot.modifiers & VARARGS) != 0);
    }

    MethodSlot method(int kind, Class<?> named, String name, MethodType type) throws NoSuchMethodException, IllegalAccessException {
        checkClass(named);
        boolean isNew = kind == REF_newInvokeSpecial;
        if (name.startsWith("<") && !isNew) throw new NoSuchMethodException("illegal method name: " + name);
        String descriptor = type.toMethodDescriptorString();
        MethodSlot slot = isNew ? Members.declaredMethod(named, name, descriptor) : Members.resolveMethod(named, name, descriptor);
        if (slot != null && Arrays.equals(slot.parameterTypes(), type.ptypes()) && slot.returnType() == type.returnType()) return slot;
        int shown = kind == REF_invokeVirtual && named.isInterface() ? REF_invokeInterface : kind;
        String message = (isNew ? "no such constructor: " : "no such method: ") + describe(shown, named, name, type);
        throw (NoSuchMethodException) new NoSuchMethodException(message).initCause(new NoSuchMethodError(name));
    }

    FieldSlot field(int kind, Class<?> named, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
        checkClass(named);
        FieldSlot slot = Members.resolveField(named, Objects.requireNonNull(name), Objects.requireNonNull(type));
        if (slot != null) return slot;
        String message = "no such field: " + describe(kind, named, name, type);
        throw (NoSuchFieldException) new NoSuchFieldException(message).initCause(new NoSuchFieldError(name));
    }

    MethodHandle virtual(Class<?> named, String name, MethodType type) throws NoSuchMethodException, IllegalAccessException {
        if (named == MethodHandle.class && name.equals("invoke")) return Combinators.invoker(type);
        if (named == MethodHandle.class && name.equals("invokeExact")) return Combinators.exactInvoker(type);
        for (VarHandle.AccessMode mode : named == VarHandle.class ? VarHandle.AccessMode.values() : new VarHandle.AccessMode[0]) {
            if (mode.methodName().equals(name)) return Combinators.varHandleInvoker(mode, type);
        }
        return handle(REF_invokeVirtual, named, method(REF_invokeVirtual, named, name, type));
    }

    /** As {@code invokespecial} in the class {@code caller}. */
    MethodHandle special(Class<?> named, MethodSlot slot, Class<?> caller, boolean isAccessible) throws IllegalAccessException {
        boolean isOwn = caller == user || named.isInterface() && named.isAssignableFrom(caller);
        if (modes != TRUSTED && !(isOwn && (modes & Modifier.PRIVATE) != 0)) throw denial("no private access for invokespecial", caller);
        if (!isAccessible) check(REF_invokeSpecial, named, slot);
        if (!named.isAssignableFrom(caller) || slot.isStatic()) throw denial("caller class must be a subclass below the method", caller);
        if (!slot.isPrivate() && !named.isInterface() && named != caller) {
            slot = Members.resolveMethod(caller.getSuperclass() == null ? named : caller.getSuperclass(), slot.name, slot.descriptor);
        }
        return withArity(new DirectHandle(REF_invokeSpecial, slot, caller), slot);
    }

    VarHandle variable(Class<?> named, FieldSlot slot, boolean isStatic) throws IllegalAccessException {
        check(isStatic ? REF_getStatic : REF_getField, named, slot);
        if (isStatic) Members.initialize(slot.owner);
        return VarHandle.of(isStatic ? null : receiver(named, slot), slot.type(), slot.offset(), slot.isFinal());
    }
}
