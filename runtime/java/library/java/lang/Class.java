package java.lang;

import java.io.InputStream;
import java.lang.annotation.Annotation;
import java.lang.constant.ClassDesc;
import java.lang.constant.Constable;
import java.lang.invoke.TypeDescriptor;
import java.lang.reflect.*;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.Optional;
import java.util.Set;

/**
 * An instance is the runtime's descriptor itself, so this class must not declare an instance field: what it remembers
 * is in its {@link Mirror}. Every program loads this class, so longer methods live elsewhere.
 */
public final class Class<T> implements java.io.Serializable, GenericDeclaration, Type, AnnotatedElement,
        TypeDescriptor.OfField<Class<?>>, Constable {
    private static final long serialVersionUID = 3206093459760846163L;
    private static final int SYNTHETIC = 0x1000, ANNOTATION = 0x2000, ENUM = 0x4000;
    /** The bits of {@code traits}, which metadata.py sets. */
    private static final int OWN = 1, MEMBER = 2, LOCAL = 4, CALL_SITE = 8;

    /** Any loader, once one has been told about assertions. */
    static volatile ClassLoader assertionJudge;

    private Class() {}

    static native Class<?> primitive(char letter);
    /** A primitive type's descriptor, or else 0. */
    native char letter();
    native long nameText();
    private native long simpleNameText();
    private native int traits();
    private native Class<?> arrayOf();
    private native Class<? super T> parent();
    private native boolean isSubtypeOf(Class<?> other);
    private native T[] enumValues();
    public native Class<?> getComponentType();
    public native int getModifiers();
    public native boolean isInterface();

    static Class<?> getPrimitiveClass(String name) {
        if (name.equals("boolean")) return primitive('Z');
        return primitive(name.equals("long") ? 'J' : (char) (name.charAt(0) - 'a' + 'A'));
    }

    public static Class<?> forPrimitiveName(String name) { return Primitives.named(name); }

    /** A class's name as frames have it, with slashes and the number that tells it from its namesakes. */
    static Class<?> ofInternalName(String name) { return Classes.find(name); }

    static String displayName(String internalName) { return Mirror.withoutNumber(internalName).replace('/', '.'); }

    /** Whether it is the program's, and not the library's. */
    boolean isOwn() { return (traits() & OWN) != 0; }
    boolean isCallSite() { return (traits() & CALL_SITE) != 0; }

    Class<?> elementType() { return isArray() ? getComponentType().elementType() : this; }

    public String getName() { return Mirror.of(this).name(); }
    public String getPackageName() { return Mirror.of(elementType()).packageName(); }
    public String getTypeName() { return isArray() ? getComponentType().getTypeName() + "[]" : getName(); }
    public String toString() { return (isInterface() ? "interface " : isPrimitive() ? "" : "class ") + getName(); }
    public String toGenericString() { return Generics.describe(this); }

    public String descriptorString() {
        if (isArray()) return "[" + getComponentType().descriptorString();
        return isPrimitive() ? String.valueOf(letter()) : "L" + Mirror.of(this).slashedName() + ";";
    }

    public String getSimpleName() {
        if (isArray()) return getComponentType().getSimpleName() + "[]";
        if (isMemberClass() || isLocalOrAnonymous()) return VM.text(simpleNameText());
        return getName().substring(getName().lastIndexOf('.') + 1);
    }

    public String getCanonicalName() {
        if (isLocalOrAnonymous() || isHidden()) return null;
        if (!isArray() && !isMemberClass()) return getName();
        String outer = isArray() ? getComponentType().getCanonicalName() : outerCanonicalName();
        return outer == null ? null : isArray() ? outer + "[]" : outer + "." + getSimpleName();
    }

    /** An executable may lack the outer class, and goes by javac's names, where a digit marks a local class. */
    private String outerCanonicalName() {
        if (Release.OPEN_WORLD) return getDeclaringClass().getCanonicalName();
        String outer = getName().substring(0, getName().length() - getSimpleName().length() - 1);
        for (char digit = '1'; digit <= '9'; digit++) if (outer.contains("$" + digit)) return null;
        return outer.replace('$', '.');
    }

    /** Where HotSpot would say that the class lives. */
    String home() {
        if (Release.OPEN_WORLD) return ClassLoader.home(this);
        return elementType().isOwn() ? "unnamed module of loader 'app'" : "module java.base of loader 'bootstrap'";
    }

    public boolean isArray() { return getComponentType() != null; }
    public boolean isPrimitive() { return letter() != 0; }
    public boolean isEnum() { return (getModifiers() & ENUM) != 0 && parent() == Enum.class; }
    public boolean isSynthetic() { return (getModifiers() & SYNTHETIC) != 0; }
    public boolean isAnnotation() { return (getModifiers() & ANNOTATION) != 0; }
    public boolean isRecord() { return parent() == Record.class; }
    public boolean isHidden() { return isCallSite() || Mirror.of(this).isHidden; }
    public boolean isMemberClass() { return (traits() & MEMBER) != 0; }
    private boolean isLocalOrAnonymous() { return (traits() & LOCAL) != 0; }
    public boolean isLocalClass() { return isLocalOrAnonymous() && !getSimpleName().isEmpty(); }
    public boolean isAnonymousClass() { return isLocalOrAnonymous() && getSimpleName().isEmpty(); }
    public boolean isInstance(Object object) { return object != null && object.getClass().isSubtypeOf(this); }
    public boolean isAssignableFrom(Class<?> other) { return other.isSubtypeOf(this); }
    public Class<? super T> getSuperclass() { return isInterface() ? null : parent(); }
    public Class<?>[] getInterfaces() { return Declarations.of(this).interfaces().clone(); }
    public Class<?> componentType() { return getComponentType(); }
    public Set<?> accessFlags() { return AccessFlags.of(this); }

    public Class<?> arrayType() {
        if (letter() != 'V') return arrayOf();
        RuntimeException cause = new IllegalArgumentException();
        throw Release.FEATURE < 19 ? cause : new UnsupportedOperationException(cause);
    }

    public Optional<ClassDesc> describeConstable() {
        return elementType().isHidden() ? Optional.empty() : Optional.of(ClassDesc.ofDescriptor(descriptorString()));
    }

    public boolean desiredAssertionStatus() {
        return isOwn() && (assertionJudge == null ? SystemProperties.assertions : isJudgedToAssert());
    }

    private boolean isJudgedToAssert() { return assertionJudge.wantsAssertions(this); }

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
    T[] getEnumConstantsShared() { return enumValues(); }

    // Loading.

    public static Class<?> forName(String name) throws ClassNotFoundException {
        Class<?> found = Classes.load(name, Release.OPEN_WORLD ? Mirror.definerOf(Classes.caller(0)) : null);
        Members.initialize(found);
        return found;
    }

    public static Class<?> forName(String name, boolean initialize, ClassLoader loader) throws ClassNotFoundException {
        Class<?> found = Classes.load(name, loader);
        if (loader == null && found.getClassLoader() != null) throw new ClassNotFoundException(name.replace('.', '/'));
        if (initialize) Members.initialize(found);
        return found;
    }

    public static Class<?> forName(Module module, String name) { return module.find(name); }

    public ClassLoader getClassLoader() { return getModule().getClassLoader(); }
    ClassLoader getClassLoader0() { return getClassLoader(); }
    public Module getModule() { return Mirror.of(elementType()).module(); }
    public Package getPackage() { return isArray() || isPrimitive() ? null : Packages.of(this); }
    public ProtectionDomain getProtectionDomain() { return Packages.domainOf(this); }
    public Object[] getSigners() { return Mirror.of(elementType()).signers(); }
    public URL getResource(String name) { return getModule().locate(resourceName(name)); }
    public InputStream getResourceAsStream(String name) { return getModule().open(resourceName(name)); }

    private String resourceName(String name) {
        if (name.startsWith("/")) return name.substring(1);
        return getPackageName().isEmpty() ? name : getPackageName().replace('.', '/') + "/" + name;
    }

    // Members.

    public Field[] getFields() { return Declarations.of(this).fields(true); }
    public Field[] getDeclaredFields() { return Declarations.of(this).fields(false); }
    public Field getField(String name) throws NoSuchFieldException { return Declarations.of(this).field(name, true); }
    public Field getDeclaredField(String name) throws NoSuchFieldException { return Declarations.of(this).field(name, false); }
    public Method[] getMethods() { return Declarations.of(this).methods(true); }
    public Method[] getDeclaredMethods() { return Declarations.of(this).methods(false); }
    public Constructor<?>[] getConstructors() { return Declarations.of(this).constructors(true); }
    public Constructor<?>[] getDeclaredConstructors() { return Declarations.of(this).constructors(false); }
    public RecordComponent[] getRecordComponents() { return isRecord() ? Declarations.of(this).components() : null; }

    public Method getMethod(String name, Class<?>... parameters) throws NoSuchMethodException {
        return Declarations.of(this).method(name, parameters, true);
    }

    public Method getDeclaredMethod(String name, Class<?>... parameters) throws NoSuchMethodException {
        return Declarations.of(this).method(name, parameters, false);
    }

    public Constructor<T> getConstructor(Class<?>... parameters) throws NoSuchMethodException {
        return Declarations.of(this).constructor(parameters, true);
    }

    public Constructor<T> getDeclaredConstructor(Class<?>... parameters) throws NoSuchMethodException {
        return Declarations.of(this).constructor(parameters, false);
    }

    @SuppressWarnings("unchecked")
    public T newInstance() throws InstantiationException, IllegalAccessException {
        return (T) Members.newInstance(this, Classes.caller(0));
    }

    // Nesting.

    public Class<?> getDeclaringClass() { return isMemberClass() ? Nesting.declaringClass(this) : null; }
    public Class<?> getEnclosingClass() { return isLocalOrAnonymous() ? Nesting.enclosingClass(this) : getDeclaringClass(); }
    public Method getEnclosingMethod() { return Nesting.enclosingCode(this) instanceof Method it ? it : null; }
    public Constructor<?> getEnclosingConstructor() { return Nesting.enclosingCode(this) instanceof Constructor<?> it ? it : null; }
    public Class<?>[] getClasses() { return Nesting.publicMemberClasses(this); }
    public Class<?>[] getDeclaredClasses() { return Nesting.memberClasses(this); }
    public Class<?> getNestHost() { return Nesting.host(this); }
    public Class<?>[] getNestMembers() { return Nesting.mates(this); }
    public boolean isNestmateOf(Class<?> other) { return this == other || getNestHost() == other.getNestHost(); }
    public Class<?>[] getPermittedSubclasses() { return Nesting.permitted(this); }
    public boolean isSealed() { return getPermittedSubclasses() != null; }

    // Generic signatures and annotations.

    public TypeVariable<Class<T>>[] getTypeParameters() { return Generics.parameters(this); }
    public Type getGenericSuperclass() { return Generics.superclass(this); }
    public Type[] getGenericInterfaces() { return Generics.interfaces(this); }
    public AnnotatedType getAnnotatedSuperclass() { return Annotations.onSuperclass(this); }
    public AnnotatedType[] getAnnotatedInterfaces() { return Annotations.onInterfaces(this); }
    public Annotation[] getAnnotations() { return Annotations.of(this).toArray(true); }
    public Annotation[] getDeclaredAnnotations() { return Annotations.of(this).toArray(false); }
    public boolean isAnnotationPresent(Class<? extends Annotation> type) { return getAnnotation(type) != null; }
    public <A extends Annotation> A[] getAnnotationsByType(Class<A> type) { return Annotations.of(this).byType(type, true); }
    public <A extends Annotation> A[] getDeclaredAnnotationsByType(Class<A> type) { return Annotations.of(this).byType(type, false); }
    public <A extends Annotation> A getAnnotation(Class<A> type) { return type.cast(Annotations.of(this).all.get(type)); }

    public <A extends Annotation> A getDeclaredAnnotation(Class<A> type) {
        return type.cast(Annotations.of(this).declared.get(type));
    }
}
