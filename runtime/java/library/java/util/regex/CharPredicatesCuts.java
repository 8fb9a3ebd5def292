package java.util.regex;

/** The tables of scripts and blocks are larger than all the rest of {@code Pattern}. */
final class CharPredicatesCuts {
    static Pattern.CharPredicate forUnicodeScript(String name) { return null; }
    static Pattern.CharPredicate forUnicodeBlock(String name) { return null; }
}
