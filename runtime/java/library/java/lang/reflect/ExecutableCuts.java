package java.lang.reflect;

final class ExecutableCuts {
    static Parameter[] getParameters0(Executable code) { return Members.slotOf(code).parameters(code); }

    static byte[] getTypeAnnotationBytes0(Executable code) { return Members.slotOf(code).typeAnnotations(); }

    /** The JDK's would bring streams into every executable that has a {@code Method}. */
    static String sharedToString(Executable code, int mask, boolean isDefault, Class<?>[] parameters, Class<?>[] exceptions) {
        StringBuilder text = new StringBuilder();
        code.printModifiersIfNonzero(text, mask, isDefault);
        code.specificToStringHeader(text);
        text.append('(');
        for (int i = 0; i < parameters.length; i++) text.append(i == 0 ? "" : ",").append(parameters[i].getTypeName());
        text.append(')');
        for (int i = 0; i < exceptions.length; i++) text.append(i == 0 ? " throws " : ",").append(exceptions[i].getTypeName());
        return text.toString();
    }
}
