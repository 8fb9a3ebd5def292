package java.lang;

/** The names of characters are a compressed resource of the JDK, which takes a class loader to read. */
final class CharacterCuts {
    static String getName(int codePoint) { throw unnamed(); }
    static int codePointOf(String name) { throw unnamed(); }

    private static RuntimeException unnamed() { return new UnsupportedOperationException("Characters have no names here"); }
}
