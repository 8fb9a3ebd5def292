package java.lang;

import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.Roots;

/** A method, a constructor or an initialiser. Its callers give arguments of exactly its parameters' types, or their boxes. */
public final class MethodSlot extends Slot {
    /** The words of its row. A method that nothing can override has no place in a dispatch table. */
    private static final int CODE = 0, DISPATCH = 4, SELECTOR = 8;

    private volatile Class<?>[] parameterTypes;
    private Class<?> returnType;
    /** The first letter of each parameter's descriptor, and then of the result's. */
    private volatile byte[] letters;
    private volatile Executable root;

    MethodSlot(Outline outline, int at, int index, long row) { super(outline, at, index, row); }

    /** The code in the receiver's dispatch table, or 0. */
    private static native int select(Object receiver, int offset, long selector);
    private static native long callForBits(int code, Object receiver, Object[] arguments, byte[] letters);
    private static native Object callForReference(int code, Object receiver, Object[] arguments, byte[] letters);

    public boolean isConstructor() { return name.equals("<init>"); }
    public boolean isAbstract() { return (modifiers & Modifier.ABSTRACT) != 0; }
    boolean isMethod() { return name.charAt(0) != '<'; }

    /** Where the type that starts at an index of the descriptor ends. */
    private int endOfType(int start) {
        while (descriptor.charAt(start) == '[') start++;
        return descriptor.charAt(start) == 'L' ? descriptor.indexOf(';', start) + 1 : start + 1;
    }

    private byte[] letters() {
        if (letters != null) return letters;
        StringBuilder found = new StringBuilder();
        int at = 1;
        for (; descriptor.charAt(at) != ')'; at = endOfType(at)) found.append(descriptor.charAt(at));
        return letters = found.append(descriptor.charAt(at + 1)).toString().getBytes();
    }

    int parameterCount() { return letters().length - 1; }

    /** Shared, so not to be changed. */
    public Class<?>[] parameterTypes() {
        if (parameterTypes != null) return parameterTypes;
        Class<?>[] types = new Class<?>[parameterCount()];
        int at = 1;
        for (int i = 0; i < types.length; i++) types[i] = Classes.resolveDescriptor(owner, descriptor.substring(at, at = endOfType(at)));
        returnType = Classes.resolveDescriptor(owner, descriptor.substring(at + 1));
        return parameterTypes = types;
    }

    public Class<?> returnType() {
        parameterTypes();
        return returnType;
    }

    public Class<?>[] exceptionTypes() {
        int at = outline.attribute(attributes, "Exceptions");
        return at == 0 ? new Class<?>[0] : outline.classesAt(at);
    }

    /** The one from which a program's copies are made. */
    Executable root() { return root != null ? root : (root = isConstructor() ? newConstructor() : newMethod()); }

    private byte[] parameterAnnotations() { return outline.content(attributes, "RuntimeVisibleParameterAnnotations"); }

    /** A root of its own. */
    public java.lang.reflect.Constructor<?> newConstructor() {
        return Roots.newConstructor(owner, parameterTypes(), exceptionTypes(), modifiers, index, outline.signature(attributes),
                annotations(), parameterAnnotations());
    }

    private Executable newMethod() {
        return Roots.newMethod(owner, name, parameterTypes(), returnType(), exceptionTypes(), modifiers, index,
                outline.signature(attributes), annotations(), parameterAnnotations(), outline.content(attributes, "AnnotationDefault"));
    }

    public Executable reflected() { return Roots.copy(root()); }

    /** Null unless the class file names them. */
    public Parameter[] parameters(Executable reflected) {
        int at = outline.attribute(attributes, "MethodParameters");
        if (at == 0) return null;
        Parameter[] parameters = new Parameter[outline.u1(at++)];
        for (int i = 0; i < parameters.length; i++, at += 4) {
            String name = outline.u2(at) == 0 ? null : outline.getUTF8At(outline.u2(at));
            parameters[i] = Roots.newParameter(name, outline.u2(at + 2), reflected, i);
        }
        return parameters;
    }

    /** Throws if an executable lacks its code. */
    public void requireCode() {
        if (VM.getInt(null, row + CODE) != 0 || VM.getInt(null, row + DISPATCH) != 0) return;
        String what = isConstructor() ? "A constructor of " + owner.getName() : "The method " + owner.getName() + "." + name;
        throw Classes.miss(what + ", as reflection calls it,", owner);
    }

    /** Runs this very method. The receiver is null for a static one, whose class is initialised. */
    public Object call(Object receiver, Object[] arguments) { return run(VM.getInt(null, row + CODE), receiver, arguments); }

    /** Runs the method that the receiver's class selects. */
    public Object dispatch(Object receiver, Object[] arguments) {
        int offset = VM.getInt(null, row + DISPATCH);
        if (offset == 0) return call(receiver, arguments);
        return run(select(receiver, offset, VM.getLong(null, row + SELECTOR)), receiver, arguments);
    }

    /** Runs this constructor on a new instance. */
    public Object construct(Object[] arguments) throws InstantiationException {
        requireCode();
        Object instance = Members.allocate(owner);
        call(instance, arguments);
        return instance;
    }

    private Object run(int code, Object receiver, Object[] arguments) {
        if (code == 0) {
            requireCode();
            throw new AbstractMethodError(owner.getName() + "." + name + descriptor);
        }
        byte[] kinds = letters();
        char result = (char) kinds[kinds.length - 1];
        if (result == 'L' || result == '[') return callForReference(code, receiver, arguments, kinds);
        return Primitives.box(result, callForBits(code, receiver, arguments, kinds));
    }
}
