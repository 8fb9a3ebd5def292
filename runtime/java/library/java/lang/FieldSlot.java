package java.lang;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Roots;

public final class FieldSlot extends Slot {
    private Class<?> type;
    private volatile Field root;

    FieldSlot(Outline outline, int at, int index, long row) { super(outline, at, index, row); }

    public Class<?> type() { return type != null ? type : (type = Classes.resolveDescriptor(owner, descriptor)); }

    /** From the start of an instance; or a static field's address. */
    public int offset() { return VM.getInt(null, row); }

    /** Whether not even {@code setAccessible} lets it be set. */
    public boolean isTrustedFinal() { return isFinal() && (isStatic() || owner.isRecord() || owner.isHidden()); }

    /** The one from which a program's copies are made. */
    Field root() {
        if (root == null) {
            root = Roots.newField(owner, name, type(), modifiers, isTrustedFinal(), index, outline.signature(attributes), annotations());
        }
        return root;
    }

    public Field reflected() { return Roots.copy(root()); }

    /** The holder is an instance of the owner, or null for a static field, whose class is initialised. */
    public Object get(Object holder) {
        char letter = descriptor.charAt(0);
        if (letter == 'L' || letter == '[') return VM.getReference(holder, offset());
        return Primitives.box(letter, Primitives.load(letter, holder, offset()));
    }

    /** The value is of the field's type, or of its box. */
    public void set(Object holder, Object value) {
        char letter = descriptor.charAt(0);
        if (letter == 'L' || letter == '[') VM.putReference(holder, offset(), value);
        else Primitives.store(letter, holder, offset(), Primitives.bits(value));
        if ((modifiers & Modifier.VOLATILE) != 0) VM.fence();
    }
}
