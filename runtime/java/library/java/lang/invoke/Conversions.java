package java.lang.invoke;

/** What {@code asType} and {@code explicitCastArguments} do to a value. */
final class Conversions {
    private Conversions() {}

    static Object zero(Class<?> type) { return Primitives.box(Primitives.letter(type), 0); }

    /** An interface is checked even in an explicit cast, since compiled code trusts it. */
    static Object convert(Object value, Class<?> to, boolean isExplicit) {
        char letter = Primitives.letter(to);
        if (letter == 'L') return to.cast(value);
        if (letter == 'V' || value == null && isExplicit) return zero(to);
        boolean isNumber = value instanceof Number || Primitives.letterOf(value) != 'L';
        Object converted = isExplicit && isNumber ? Primitives.cast(value, letter) : Primitives.widen(value, letter);
        if (converted != null) return converted;
        throw new ClassCastException("Cannot cast " + value.getClass().getName() + " to " + zero(to).getClass().getName());
    }

    static MethodHandle adapter(MethodHandle target, MethodType outer, boolean isExplicit) {
        Class<?>[] given = outer.ptypes(), taken = target.type.ptypes();
        Class<?> result = target.type.returnType(), wanted = outer.returnType();
        return MethodHandle.of(outer, arguments -> {
            Object[] converted = new Object[taken.length];
            for (int i = 0; i < taken.length; i++) converted[i] = given[i] == taken[i] ? arguments[i] : convert(arguments[i], taken[i], isExplicit);
            Object value = target.call(converted);
            return result == wanted ? value : result == void.class ? zero(wanted) : convert(value, wanted, isExplicit);
        });
    }
}
