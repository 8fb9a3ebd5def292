package jdk.internal.reflect;

import java.lang.reflect.Modifier;

/** What a {@code Field} reads and writes through, once it has checked access. */
final class SlotFieldAccessor implements FieldAccessor {
    private final FieldSlot slot;
    private final boolean isReadOnly;
    private final char letter;

    SlotFieldAccessor(FieldSlot slot, boolean isReadOnly) {
        this.slot = slot;
        this.isReadOnly = isReadOnly;
        letter = Primitives.letter(slot.type());
        Members.initialize(slot.owner);
    }

    private String fullName() { return slot.owner.getName() + "." + slot.name; }

    private String cannot(String verb, String rest) {
        String modifiers = Modifier.toString(slot.modifiers & (Modifier.STATIC | Modifier.FINAL));
        return "Can not " + verb + " " + modifiers + (modifiers.isEmpty() ? "" : " ") + slot.type().getName() + " field " + fullName() + rest;
    }

    private Object holder(Object given, boolean isGetting) {
        if (slot.isStatic()) return null;
        if (slot.owner.isAssignableFrom(given.getClass())) return given;
        String type = given.getClass().getName();
        throw new IllegalArgumentException(isGetting && Release.FEATURE >= 18 ? cannot("get", " on " + type) : cannot("set", " to " + type));
    }

    public Object get(Object object) { return slot.get(holder(object, true)); }

    private Object get(Object object, Class<?> wanted) {
        if (Primitives.widens(letter, Primitives.letter(wanted))) return Primitives.widen(get(object), Primitives.letter(wanted));
        throw new IllegalArgumentException("Attempt to get " + slot.type().getName() + " field \"" + fullName()
                + "\" with illegal data type conversion to " + wanted);
    }

    public void set(Object object, Object value) throws IllegalAccessException {
        Object holder = holder(object, false), fitted = letter == 'L' ? value : Primitives.widen(value, letter);
        boolean fits = letter == 'L' ? value == null || slot.type().isInstance(value) : fitted != null;
        if (!fits || isReadOnly) refuse(value == null ? "null value" : value.getClass().getName(), isReadOnly);
        slot.set(holder, fitted);
    }

    private void set(Object object, Object value, Class<?> given) throws IllegalAccessException {
        boolean fits = Primitives.widens(Primitives.letter(given), letter);
        if (!fits || isReadOnly) refuse("(" + given + ")" + value, fits);
        set(object, value);
    }

    private void refuse(String value, boolean isForBeingFinal) throws IllegalAccessException {
        if (isForBeingFinal) throw new IllegalAccessException(cannot("set", " to " + value));
        throw new IllegalArgumentException(cannot("set", " to " + value));
    }

    public boolean getBoolean(Object object) { return (Boolean) get(object, boolean.class); }
    public byte getByte(Object object) { return (Byte) get(object, byte.class); }
    public char getChar(Object object) { return (Character) get(object, char.class); }
    public short getShort(Object object) { return (Short) get(object, short.class); }
    public int getInt(Object object) { return (Integer) get(object, int.class); }
    public long getLong(Object object) { return (Long) get(object, long.class); }
    public float getFloat(Object object) { return (Float) get(object, float.class); }
    public double getDouble(Object object) { return (Double) get(object, double.class); }

    public void setBoolean(Object object, boolean value) throws IllegalAccessException { set(object, value, boolean.class); }
    public void setByte(Object object, byte value) throws IllegalAccessException { set(object, value, byte.class); }
    public void setChar(Object object, char value) throws IllegalAccessException { set(object, value, char.class); }
    public void setShort(Object object, short value) throws IllegalAccessException { set(object, value, short.class); }
    public void setInt(Object object, int value) throws IllegalAccessException { set(object, value, int.class); }
    public void setLong(Object object, long value) throws IllegalAccessException { set(object, value, long.class); }
    public void setFloat(Object object, float value) throws IllegalAccessException { set(object, value, float.class); }
    public void setDouble(Object object, double value) throws IllegalAccessException { set(object, value, double.class); }
}
