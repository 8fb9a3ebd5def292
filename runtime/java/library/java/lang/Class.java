package java.lang;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;

/** An instance is the runtime's descriptor itself, so this class must not declare a field. */
public final class Class<T> implements java.io.Serializable, java.lang.reflect.Type {
    private static final int SYNTHETIC = 0x1000, ENUM = 0x4000;

    private Class() {}

    private static native Class<?> primitive(char letter);
    private native char letter();
    private native long nameText();
    private native long simpleNameText();
    private native Class<?> arrayOf();
    private native Class<? super T> parent();
    private native boolean isSubtypeOf(Class<?> other);
    private native T[] enumValues();
    private static native Class<?> find(byte[] name);
    private static native boolean isLeftOut(byte[] name);
    private native void initialize();
    private native boolean hasConstructor();
    private native T construct();
    public native Class<?> getComponentType();
    public native int getModifiers();
    public native boolean isInterface();

    static Class<?> getPrimitiveClass(String name) {
        if (name.equals("boolean")) return primitive('Z');
        return primitive(name.equals("long") ? 'J' : (char) (name.charAt(0) - 'a' + 'A'));
    }

    public String getName() {
        if (isArray()) return descriptorString().replace('/', '.').intern();
        switch (letter()) {
            case 'Z': return "boolean";
            case 'B': return "byte";
            case 'C': return "char";
            case 'S': return "short";
            case 'I': return "int";
            case 'J': return "long";
            case 'F': return "float";
            case 'D': return "double";
            case 'V': return "void";
            default: return VM.text(nameText()).replace('/', '.').intern();
        }
    }

    public String descriptorString() {
        if (isArray()) return "[" + getComponentType().descriptorString();
        return isPrimitive() ? String.valueOf(letter()) : "L" + VM.text(nameText()) + ";";
    }

    public String getSimpleName() {
        if (isArray()) return getComponentType().getSimpleName() + "[]";
        return isPrimitive() ? getName() : VM.text(simpleNameText());
    }

    public String getTypeName() { return isArray() ? getComponentType().getTypeName() + "[]" : getName(); }

    /** javac puts a number before the name of a local class. */
    public String getCanonicalName() {
        String name = getTypeName(), simple = getSimpleName(), outer = name.substring(0, name.length() - simple.length());
        return outer.isEmpty() || outer.endsWith(".") || outer.endsWith("$") ? outer.replace('$', '.') + simple : null;
    }

    public String getPackageName() {
        if (isArray()) return getComponentType().getPackageName();
        String name = getName();
        return isPrimitive() ? "java.lang" : name.substring(0, Math.max(name.lastIndexOf('.'), 0));
    }

    /** Where HotSpot would say that the class lives. */
    String home() {
        boolean system = getPackageName().concat(".").startsWith("java.");
        return system ? "module java.base of loader 'bootstrap'" : "unnamed module of loader 'app'";
    }

    public String toString() { return (isInterface() ? "interface " : isPrimitive() ? "" : "class ") + getName(); }

    public boolean isArray() { return getComponentType() != null; }
    public boolean isPrimitive() { return letter() != 0; }
    public boolean isEnum() { return (getModifiers() & ENUM) != 0 && parent() == Enum.class; }
    public boolean isSynthetic() { return (getModifiers() & SYNTHETIC) != 0; }
    public boolean isRecord() { return parent() == Record.class; }
    public boolean isAnonymousClass() { return getSimpleName().isEmpty(); }
    public boolean isInstance(Object object) { return object != null && object.getClass().isSubtypeOf(this); }
    public boolean isAssignableFrom(Class<?> other) { return other.isSubtypeOf(this); }
    public Class<? super T> getSuperclass() { return isInterface() ? null : parent(); }
    public Class<?> componentType() { return getComponentType(); }
    public Class<?> arrayType() { return arrayOf(); }

    public boolean desiredAssertionStatus() {
        return SystemProperties.assertions && !getName().startsWith("java.") && !getName().startsWith("jdk.");
    }

    @SuppressWarnings("unchecked")
    public T cast(Object object) {
        if (object == null || isInstance(object)) return (T) object;
        throw new ClassCastException("Cannot cast " + object.getClass().getName() + " to " + getName());
    }

    @SuppressWarnings("unchecked")
    public <U> Class<? extends U> asSubclass(Class<U> other) {
        if (!other.isAssignableFrom(this)) throw new ClassCastException(toString());
        return (Class<? extends U>) this;
    }

    public T[] getEnumConstants() { return enumValues(); }

    public static Class<?> forName(String name) throws ClassNotFoundException {
        boolean plain = !name.isEmpty() && !name.startsWith(".") && !name.startsWith("[") && !name.contains("/") && name.indexOf(0) < 0;
        if (!plain) throw new ClassNotFoundException(name);
        byte[] path = VM.terminated(name.replace('.', '/'));
        Class<?> found = find(path);
        if (found == null && isLeftOut(path))
            throw new UnsatisfiedLinkError("The class " + name + " was not built into this executable, because it is not beside"
                + " the main class and no call of Class.forName has its name as a literal");
        if (found == null) throw new ClassNotFoundException(name);
        found.initialize();
        return found;
    }

    public T newInstance() throws InstantiationException, IllegalAccessException {
        if (!hasConstructor()) throw new InstantiationException(getName());
        initialize();
        return construct();
    }

    public Constructor<T> getConstructor(Class<?>... parameters) throws NoSuchMethodException { return getDeclaredConstructor(parameters); }

    public Constructor<T> getDeclaredConstructor(Class<?>... parameters) throws NoSuchMethodException {
        if (parameters != null && parameters.length > 0) throw new UnsupportedOperationException("Reflection finds no constructor with parameters");
        if (!hasConstructor()) throw new NoSuchMethodException(getName() + ".<init>()");
        return new Constructor<>(this);
    }

    /** Only for the JDK's classes that pass the result to {@code Unsafe}. */
    public Field getDeclaredField(String name) throws NoSuchFieldException {
        int offset = getName().startsWith("java.") ? VM.fieldOffset(this, name.hashCode()) : -1;
        if (offset < 0) throw new NoSuchFieldException(name + ": reflection is not supported");
        return new Field(offset);
    }
}
