package java.lang;

import java.security.ProtectionDomain;
import sun.reflect.annotation.AnnotationType;
import sun.reflect.generics.repository.ClassRepository;

/** What a {@code Class} would keep in fields. A descriptor holds its mirror's index, since the collector moves mirrors. */
final class Mirror {
    static final String CALL_SITE_INFIX = "$$Dynamic$";

    private static volatile Mirror[] all;
    private static int count;

    private final Class<?> type;
    private String name, packageName;

    // Whoever defines a class sets these, before anyone else can see it.
    /** Null for a class of the JDK or of the class path. */
    ClassLoader definer;
    Module module;
    boolean isHidden;
    Class<?> nestHost;
    Object classData;

    volatile ProtectionDomain domain;
    volatile Object[] signers;
    volatile Outline outline;
    volatile Declarations declarations;
    volatile Annotations annotations;
    volatile AnnotationType annotationType;
    volatile ClassRepository generics;

    private Mirror(Class<?> type) { this.type = type; }

    /** Zero until the class has a mirror. */
    private static native int indexOf(Class<?> type);
    private static native void setIndex(Class<?> type, int index);

    static Mirror of(Class<?> type) {
        int index = indexOf(type);
        return index != 0 ? all[index] : make(type);
    }

    private static synchronized Mirror make(Class<?> type) {
        if (indexOf(type) != 0) return all[indexOf(type)];
        Mirror[] room = all;
        if (room == null || count + 1 == room.length) {
            room = new Mirror[2 * count + 64];
            if (all != null) System.arraycopy(all, 0, room, 0, all.length);
        }
        Mirror mirror = room[count + 1] = new Mirror(type);
        all = room;
        setIndex(type, ++count);
        return mirror;
    }

    static String internalName(Class<?> type) { return VM.text(type.nameText()); }

    /** The runtime calls a class that a loader has defined {@code a/B#17}. */
    static String withoutNumber(String internalName) {
        int start = internalName.indexOf('#'), end = start + 1;
        if (start < 0) return internalName;
        while (end < internalName.length() && internalName.charAt(end) >= '0' && internalName.charAt(end) <= '9') end++;
        return internalName.substring(0, start) + internalName.substring(end);
    }

    /** The class whose call site a class serves. Any other is its own host. */
    static Class<?> hostOf(Class<?> type) {
        if (!type.isCallSite()) return type;
        String name = internalName(type);
        Class<?> host = Classes.find(name.substring(0, name.indexOf(CALL_SITE_INFIX)));
        return host == null ? type : host;
    }

    static ClassLoader definerOf(Class<?> type) { return Release.OPEN_WORLD ? of(hostOf(type)).definer : null; }

    /** As in a descriptor. */
    String slashedName() {
        String plain = withoutNumber(internalName(type));
        if (!Release.OPEN_WORLD || !isHidden) return plain;
        String address = Long.toHexString(type.nameText());
        return plain + ".0x" + "0".repeat(16 - address.length()) + address;
    }

    String name() {
        if (name != null) return name;
        if (type.isPrimitive()) return name = primitiveName(type.letter());
        char[] text = (type.isArray() ? type.descriptorString() : slashedName()).toCharArray();
        for (int i = 0; i < text.length; i++) text[i] = text[i] == '/' ? '.' : text[i] == '.' ? '/' : text[i];
        return name = new String(text).intern();
    }

    private static String primitiveName(char letter) {
        switch (letter) {
            case 'Z': return "boolean";
            case 'B': return "byte";
            case 'C': return "char";
            case 'S': return "short";
            case 'I': return "int";
            case 'J': return "long";
            case 'F': return "float";
            case 'D': return "double";
            default: return "void";
        }
    }

    /** Interned, since the JDK compares these by identity. */
    String packageName() {
        if (packageName != null) return packageName;
        if (type.isPrimitive()) return "java.lang";
        return packageName = name().substring(0, Math.max(name().lastIndexOf('.'), 0)).intern();
    }

    Module module() {
        if (module != null) return module;
        ClassLoader loader = definerOf(type);
        if (loader == null && type.isOwn()) loader = ClassLoader.getSystemClassLoader();
        return module = loader != null ? loader.getUnnamedModule() : Module.ofClassIn(packageName());
    }

    Object[] signers() { return signers == null ? null : signers.clone(); }
}
