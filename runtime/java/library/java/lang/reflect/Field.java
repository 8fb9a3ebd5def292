package java.lang.reflect;

/** No more than a field's offset. */
public final class Field {
    public final int offset;

    public Field(int offset) { this.offset = offset; }
}
