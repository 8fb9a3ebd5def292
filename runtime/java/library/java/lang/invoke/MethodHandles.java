package java.lang.invoke;

import static java.lang.invoke.MethodHandleInfo.*;

import java.lang.reflect.*;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import jdk.internal.access.SharedSecrets;
import sun.invoke.util.VerifyAccess;

public class MethodHandles extends Combinators {
    private MethodHandles() {}

    public static class Lookup {
        public static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, PACKAGE = 8, MODULE = 16, UNCONDITIONAL = 32, ORIGINAL = 64;
        private static final int FULL = PUBLIC | PRIVATE | PROTECTED | PACKAGE | MODULE, ALL = FULL | UNCONDITIONAL | ORIGINAL;
        /** Libraries that go round the rules read this through {@code Unsafe}. */
        static final Lookup IMPL_LOOKUP = Release.OPEN_WORLD ? new Lookup(Object.class, null, Finder.TRUSTED) : null;

        public enum ClassOption { NESTMATE, STRONG }

        private final Class<?> lookupClass, previous;
        private final int modes;

        private Lookup(Class<?> lookupClass, Class<?> previous, int modes) {
            this.lookupClass = lookupClass;
            this.previous = previous;
            this.modes = modes;
        }

        /** Virtual, so that an executable has it only if the program has a lookup of its own. */
        Lookup privately(Class<?> target) throws IllegalAccessException {
            if (modes == Finder.TRUSTED) return in(target);
            if (target.isPrimitive() || target.isArray()) throw new IllegalArgumentException(target + " is a primitive or an array class");
            if (!hasFullPrivilegeAccess()) throw new IllegalAccessException("caller does not have PRIVATE and MODULE lookup mode");
            Module own = lookupClass.getModule(), other = target.getModule();
            if (own == other) return new Lookup(target, null, FULL);
            if (other.isOpen(target.getPackageName(), own)) return new Lookup(target, lookupClass, FULL & ~MODULE);
            throw new IllegalAccessException(other + " does not open " + target.getPackageName() + " to " + own);
        }

        Finder finder() { return new Finder(lookupClass, previous, modes); }

        /** What has been made accessible is open to any lookup. */
        private Finder finder(AccessibleObject member) { return member.isAccessible() ? new Finder(Object.class, null, Finder.TRUSTED) : finder(); }

        public Class<?> lookupClass() { return lookupClass; }
        public Class<?> previousLookupClass() { return previous; }
        public int lookupModes() { return modes & ALL; }
        public boolean hasPrivateAccess() { return hasFullPrivilegeAccess(); }
        public boolean hasFullPrivilegeAccess() { return (modes & (PRIVATE | MODULE)) == (PRIVATE | MODULE); }

        public String toString() {
            String name = lookupClass.getName() + (previous == null ? "" : "/" + previous.getName());
            switch (modes) {
                case 0: return name + "/noaccess";
                case UNCONDITIONAL: return name + "/publicLookup";
                case PUBLIC: return name + "/public";
                case PUBLIC | MODULE: return name + "/module";
                case Finder.TRUSTED: return "/trusted";
                default: return name + ((modes & PROTECTED) != 0 ? "" : (modes & PRIVATE) != 0 ? "/private" : "/package");
            }
        }

        public Lookup in(Class<?> other) {
            if (other.isPrimitive() || other.isArray()) throw new IllegalArgumentException(other + " is a primitive or an array class");
            if (modes == Finder.TRUSTED) return new Lookup(other, null, FULL | ORIGINAL);
            if (other == lookupClass) return this;
            int kept = modes & (FULL | UNCONDITIONAL);
            Class<?> before = previous;
            if (other.getModule() != lookupClass.getModule() && kept != UNCONDITIONAL) {
                kept &= previous == null || previous.getModule() == other.getModule() ? PUBLIC : 0;
                before = lookupClass;
            }
            if (!VerifyAccess.isSamePackage(lookupClass, other)) kept &= ~(PACKAGE | PRIVATE | PROTECTED);
            if ((kept & PRIVATE) != 0 && !VerifyAccess.isSamePackageMember(lookupClass, other)) kept &= ~(PRIVATE | PROTECTED);
            return new Lookup(other, before, finder().canName(other) ? kept : 0);
        }

        public Lookup dropLookupMode(int mode) {
            if (Integer.bitCount(mode) != 1 || (mode & ALL) == 0) throw new IllegalArgumentException(mode + " is not a valid mode to drop");
            int implied = mode == PUBLIC ? FULL : mode == MODULE ? PACKAGE | PRIVATE : mode == PACKAGE ? PRIVATE : 0;
            return new Lookup(lookupClass, previous, lookupModes() & ~(mode | implied | PROTECTED | ORIGINAL));
        }

        // Classes.

        public Class<?> findClass(String name) throws ClassNotFoundException, IllegalAccessException {
            return accessClass(Class.forName(name, false, lookupClass.getClassLoader()));
        }

        public <T> Class<T> accessClass(Class<T> type) throws IllegalAccessException {
            finder().checkClass(type);
            return type;
        }

        public <T> Class<T> ensureInitialized(Class<T> type) throws IllegalAccessException {
            if (type.isPrimitive() || type.isArray()) throw new IllegalArgumentException(type + " is a primitive or an array class");
            Members.initialize(accessClass(type));
            return type;
        }

        private Class<?> define(byte[] bytes, boolean isHidden, boolean isNestmate, Object data) {
            Class<?> type = SharedSecrets.getJavaLangAccess().defineBeside(lookupClass, bytes.clone(), isHidden, isNestmate, data);
            if (type == null) throw new IllegalArgumentException("The class is not in same package as lookup class");
            return type;
        }

        public Class<?> defineClass(byte[] bytes) throws IllegalAccessException {
            if ((modes & PACKAGE) == 0) throw new IllegalAccessException("Lookup does not have PACKAGE access");
            return define(bytes, false, false, null);
        }

        public Lookup defineHiddenClass(byte[] bytes, boolean initialize, ClassOption... options) throws IllegalAccessException {
            return defineHidden(bytes, null, initialize, options);
        }

        public Lookup defineHiddenClassWithClassData(byte[] bytes, Object data, boolean initialize, ClassOption... options)
                throws IllegalAccessException {
            return defineHidden(bytes, Objects.requireNonNull(data), initialize, options);
        }

        private Lookup defineHidden(byte[] bytes, Object data, boolean initialize, ClassOption[] options) throws IllegalAccessException {
            if (!hasFullPrivilegeAccess()) throw new IllegalAccessException(this + " does not have full privilege access");
            Class<?> type = define(bytes, true, List.of(options).contains(ClassOption.NESTMATE), data);
            if (initialize) Members.initialize(type);
            return lookupIn(type);
        }

        // Members by name.

        public MethodHandle findStatic(Class<?> owner, String name, MethodType type) throws NoSuchMethodException, IllegalAccessException {
            return finder().handle(REF_invokeStatic, owner, finder().method(REF_invokeStatic, owner, name, type));
        }

        public MethodHandle findVirtual(Class<?> owner, String name, MethodType type) throws NoSuchMethodException, IllegalAccessException {
            return finder().virtual(owner, name, type);
        }

        public MethodHandle findConstructor(Class<?> owner, MethodType type) throws NoSuchMethodException, IllegalAccessException {
            return finder().handle(REF_newInvokeSpecial, owner, finder().method(REF_newInvokeSpecial, owner, "<init>", type));
        }

        public MethodHandle findSpecial(Class<?> owner, String name, MethodType type, Class<?> caller)
                throws NoSuchMethodException, IllegalAccessException {
            return finder().special(owner, finder().method(REF_invokeSpecial, owner, name, type), caller, false);
        }

        public MethodHandle bind(Object receiver, String name, MethodType type) throws NoSuchMethodException, IllegalAccessException {
            MethodHandle handle = findVirtual(receiver.getClass(), name, type);
            if (!handle.type.parameterType(0).isInstance(receiver)) {
                throw new IllegalAccessException("The restricted defining class is not assignable from " + receiver.getClass().getName());
            }
            return handle.bindTo(receiver).withVarargs(handle.isVarargsCollector());
        }

        MethodHandle findField(int kind, Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return finder().handle(kind, owner, finder().field(kind, owner, name, type));
        }

        public MethodHandle findGetter(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return findField(REF_getField, owner, name, type);
        }

        public MethodHandle findSetter(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return findField(REF_putField, owner, name, type);
        }

        public MethodHandle findStaticGetter(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return findField(REF_getStatic, owner, name, type);
        }

        public MethodHandle findStaticSetter(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return findField(REF_putStatic, owner, name, type);
        }

        public VarHandle findVarHandle(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return finder().variable(owner, finder().field(REF_getField, owner, name, type), false);
        }

        public VarHandle findStaticVarHandle(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException, IllegalAccessException {
            return finder().variable(owner, finder().field(REF_getStatic, owner, name, type), true);
        }

        // Members that reflection has found.

        public MethodHandle unreflect(Method method) throws IllegalAccessException {
            MethodSlot slot = Members.slotOf(method);
            return finder(method).handle(slot.isStatic() ? REF_invokeStatic : REF_invokeVirtual, slot.owner, slot);
        }

        public MethodHandle unreflectSpecial(Method method, Class<?> caller) throws IllegalAccessException {
            return finder().special(method.getDeclaringClass(), Members.slotOf(method), caller, method.isAccessible());
        }

        public MethodHandle unreflectConstructor(Constructor<?> constructor) throws IllegalAccessException {
            return finder(constructor).handle(REF_newInvokeSpecial, constructor.getDeclaringClass(), Members.slotOf(constructor));
        }

        public MethodHandle unreflectGetter(Field field) throws IllegalAccessException {
            FieldSlot slot = Members.slotOf(field);
            return finder(field).handle(slot.isStatic() ? REF_getStatic : REF_getField, slot.owner, slot);
        }

        public MethodHandle unreflectSetter(Field field) throws IllegalAccessException {
            FieldSlot slot = Members.slotOf(field);
            if (slot.isTrustedFinal()) throw new IllegalAccessException("final field has no write access: " + field);
            return finder(field).handle(slot.isStatic() ? REF_putStatic : REF_putField, slot.owner, slot);
        }

        public VarHandle unreflectVarHandle(Field field) throws IllegalAccessException {
            FieldSlot slot = Members.slotOf(field);
            return finder().variable(slot.owner, slot, slot.isStatic());
        }

        public MethodHandleInfo revealDirect(MethodHandle handle) {
            DirectHandle direct = directOf(handle);
            try {
                finder().check(direct.kind, direct.slot.owner, direct.slot);
            } catch (IllegalAccessException denied) {
                throw new IllegalArgumentException(denied);
            }
            return direct.info();
        }
    }

    /** The JDK's atomics and locks look up their own fields, which should not bring reflection into an executable. */
    private static final class LibraryLookup extends Lookup {
        LibraryLookup(Class<?> caller) { super(caller, null, Lookup.FULL | ORIGINAL); }

        Lookup privately(Class<?> target) { return new LibraryLookup(target); }

        public <T> Class<T> ensureInitialized(Class<T> type) {
            Members.initialize(type);
            return type;
        }

        public VarHandle findVarHandle(Class<?> holder, String name, Class<?> type) throws NoSuchFieldException {
            VarHandle handle = VarHandle.ofField(holder, name, type);
            if (handle == null) throw new NoSuchFieldException(name);
            return handle;
        }
    }

    // The compiler calls one of these in place of `lookup`.
    public static Lookup lookupIn(Class<?> caller) { return new Lookup(caller, null, Lookup.FULL | Lookup.ORIGINAL); }
    public static Lookup lookupInLibrary(Class<?> caller) { return new LibraryLookup(caller); }

    public static Lookup lookup() { return lookupIn(Classes.caller(0)); }
    public static Lookup publicLookup() { return new Lookup(Object.class, null, Lookup.UNCONDITIONAL); }

    public static Lookup privateLookupIn(Class<?> target, Lookup caller) throws IllegalAccessException { return caller.privately(target); }

    private static DirectHandle directOf(MethodHandle handle) {
        if (handle.direct() == null) throw new IllegalArgumentException("not a direct method handle");
        return handle.direct();
    }

    public static <T extends Member> T reflectAs(Class<T> expected, MethodHandle handle) { return expected.cast(directOf(handle).reflected()); }

    @SuppressWarnings("unchecked")
    public static <T> T classData(Lookup caller, String name, Class<T> type) throws IllegalAccessException {
        if (!name.equals("_")) throw new IllegalArgumentException("name must be \"_\": " + name);
        if ((caller.lookupModes() & Lookup.ORIGINAL) == 0) throw new IllegalAccessException(caller + " does not have ORIGINAL access");
        Object data = SharedSecrets.getJavaLangAccess().classData(caller.lookupClass);
        return data == null ? null : (T) Conversions.convert(data, type, false);
    }

    @SuppressWarnings("unchecked")
    public static <T> T classDataAt(Lookup caller, String name, Class<T> type, int index) throws IllegalAccessException {
        List<?> data = classData(caller, name, List.class);
        return data == null ? null : (T) Conversions.convert(data.get(index), type, false);
    }

    public static VarHandle arrayElementVarHandle(Class<?> array) { return VarHandle.ofElements(array); }
    public static VarHandle byteArrayViewVarHandle(Class<?> array, ByteOrder order) { return ByteView.over(byte[].class, array, order); }

    public static VarHandle byteBufferViewVarHandle(Class<?> array, ByteOrder order) {
        return ByteView.over(java.nio.ByteBuffer.class, array, order);
    }
}
