package java.lang.reflect;

final class FieldCuts {
    static byte[] getTypeAnnotationBytes0(Field field) { return Members.slotOf(field).typeAnnotations(); }
}
