package java.lang;

import java.lang.reflect.Modifier;

/** A field or a method, as its class declares it. Reflection and method handles stand on it, and check access themselves. */
public abstract class Slot {
    public final Class<?> owner;
    public final int modifiers;
    /** Both are interned. */
    public final String name, descriptor;
    final Outline outline;
    final int index, attributes;
    /** The address of the words that say where it is. */
    final long row;

    Slot(Outline outline, int at, int index, long row) {
        this.outline = outline;
        this.index = index;
        this.row = row;
        owner = outline.type;
        modifiers = outline.u2(at);
        name = outline.getUTF8At(outline.u2(at + 2));
        descriptor = outline.getUTF8At(outline.u2(at + 4));
        attributes = at + 6;
    }

    public final boolean isPublic() { return (modifiers & Modifier.PUBLIC) != 0; }
    public final boolean isPrivate() { return (modifiers & Modifier.PRIVATE) != 0; }
    public final boolean isStatic() { return (modifiers & Modifier.STATIC) != 0; }
    public final boolean isFinal() { return (modifiers & Modifier.FINAL) != 0; }

    public final byte[] typeAnnotations() { return outline.content(attributes, "RuntimeVisibleTypeAnnotations"); }

    final byte[] annotations() { return outline.content(attributes, "RuntimeVisibleAnnotations"); }
}
