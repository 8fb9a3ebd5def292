package java.lang;

import jdk.internal.reflect.ConstantPool;

/**
 * A class file without its code, and where its members are. frontends/java/outline.py has the format. The JDK's
 * parsers of annotations take it for the class's constant pool.
 */
final class Outline extends ConstantPool {
    private static final int TRAITS = 0, ORIGIN = 4, FILE = 8, FIELD_ROW = 4, METHOD_ROW = 16;
    private static final int HAS_MEMBERS = 1, IS_INSTANTIABLE = 2;
    /** By tag, the size of a constant that is no text. */
    private static final String CONSTANT_SIZES = "\0\0\0\5\5\11\11\3\3\5\5\5\5\0\0\4\3\5\5\3\3";

    final Class<?> type;
    final int flags;
    private final long address;
    private final byte[] bytes;
    private final int[] constants;
    private final String[] texts;
    private final int interfaces, attributes;
    private final FieldSlot[] fields;
    private final MethodSlot[] methods;

    private Outline(Class<?> type) {
        this.type = type;
        address = Classes.outline(type);
        bytes = Classes.bytesAt(address + FILE);
        constants = new int[u2(8)];
        texts = new String[constants.length];
        int at = 10;
        for (int i = 1; i < constants.length; i++) {
            int tag = bytes[at];
            constants[i] = at + 1;
            at += tag == 1 ? 3 + u2(at + 1) : CONSTANT_SIZES.charAt(tag);
            if (tag == 5 || tag == 6) i++;
        }
        flags = u2(at);
        interfaces = at + 6;
        at = interfaces + 2 + 2 * u2(interfaces);
        long row = address + FILE + 4 + (bytes.length + 3 & ~3);
        fields = new FieldSlot[u2(at)];
        at += 2;
        for (int i = 0; i < fields.length; i++, row += FIELD_ROW, at = afterAttributes(at + 6)) {
            fields[i] = new FieldSlot(this, at, i, row);
        }
        methods = new MethodSlot[u2(at)];
        at += 2;
        for (int i = 0; i < methods.length; i++, row += METHOD_ROW, at = afterAttributes(at + 6)) {
            methods[i] = new MethodSlot(this, at, i, row);
        }
        attributes = at;
    }

    /** Arrays and primitive types have none. */
    static boolean exists(Class<?> type) { return !type.isArray() && !type.isPrimitive(); }

    static Outline of(Class<?> type) {
        Mirror mirror = Mirror.of(type);
        if (mirror.outline == null) {
            Outline outline = new Outline(type);
            synchronized (mirror) {
                if (mirror.outline == null) mirror.outline = outline;
            }
        }
        return mirror.outline;
    }

    boolean isInstantiable() { return (VM.getInt(null, address + TRAITS) & IS_INSTANTIABLE) != 0; }

    /** The URL of the folder or jar on the class path that it came from, or null. */
    String origin() { return (String) Classes.objectAt(VM.getInt(null, address + ORIGIN)); }

    int version() { return u4(4); }

    FieldSlot[] fields() {
        requireMembers();
        return fields;
    }

    /** With the constructors and the initialiser. */
    MethodSlot[] methods() {
        requireMembers();
        return methods;
    }

    private void requireMembers() {
        if ((VM.getInt(null, address + TRAITS) & HAS_MEMBERS) == 0) throw Classes.miss("The list of members of " + type.getName(), type);
    }

    Class<?>[] interfaces() { return classesAt(interfaces); }

    /** A count, and so many indices of classes. */
    Class<?>[] classesAt(int at) {
        Class<?>[] classes = new Class<?>[u2(at)];
        for (int i = 0; i < classes.length; i++) classes[i] = getClassAt(u2(at + 2 + 2 * i));
        return classes;
    }

    int u1(int at) { return bytes[at] & 0xff; }
    int u2(int at) { return (bytes[at] & 0xff) << 8 | bytes[at + 1] & 0xff; }
    private int u4(int at) { return u2(at) << 16 | u2(at + 2); }

    int afterAttributes(int table) {
        int at = table + 2;
        for (int count = u2(table); count > 0; count--) at += 6 + u4(at + 2);
        return at;
    }

    /** Where the content of an attribute starts, or 0. */
    int attribute(int table, String name) {
        for (int count = u2(table), at = table + 2; count > 0; count--, at += 6 + u4(at + 2)) {
            if (getUTF8At(u2(at)).equals(name)) return at + 6;
        }
        return 0;
    }

    int attribute(String name) { return attribute(attributes, name); }

    byte[] content(int table, String name) {
        int at = attribute(table, name);
        if (at == 0) return null;
        byte[] content = new byte[u4(at - 4)];
        System.arraycopy(bytes, at, content, 0, content.length);
        return content;
    }

    byte[] content(String name) { return content(attributes, name); }

    String signature(int table) {
        int at = attribute(table, "Signature");
        return at == 0 ? null : getUTF8At(u2(at));
    }

    String signature() { return signature(attributes); }

    /** The text that the first or the second index in a constant names. */
    String textIn(int index, int which) { return getUTF8At(u2(constants[index] + 2 * which)); }

    private int constant(int index, int tag) {
        if (index <= 0 || index >= constants.length) throw new IllegalArgumentException("Constant pool index out of bounds");
        if (constants[index] == 0 || bytes[constants[index] - 1] != tag) {
            throw new IllegalArgumentException("Wrong type at constant pool index");
        }
        return constants[index];
    }

    private long u8(int at) { return (long) u4(at) << 32 | u4(at + 4) & 0xffffffffL; }

    public int getSize() { return constants.length; }
    public int getIntAt(int index) { return u4(constant(index, 3)); }
    public float getFloatAt(int index) { return Float.intBitsToFloat(u4(constant(index, 4))); }
    public long getLongAt(int index) { return u8(constant(index, 5)); }
    public double getDoubleAt(int index) { return Double.longBitsToDouble(u8(constant(index, 6))); }
    public Class<?> getClassAt(int index) { return Classes.resolve(type, getUTF8At(u2(constant(index, 7)))); }

    public String getUTF8At(int index) {
        int at = constant(index, 1) + 2, end = at + u2(at - 2), length = 0;
        if (texts[index] != null) return texts[index];
        char[] text = new char[end - at];
        while (at < end) {
            int first = u1(at++), more = first < 0x80 ? 0 : first < 0xe0 ? 1 : 2;
            int unit = more == 0 ? first : first & 0x3f >> more;
            for (; more > 0; more--) unit = unit << 6 | bytes[at++] & 0x3f;
            text[length++] = (char) unit;
        }
        return texts[index] = new String(text, 0, length).intern();
    }
}
