package java.util.regex;

/** The tables of scripts and blocks are larger than all the rest of {@code Pattern}. */
final class CharPredicatesCuts {
    static Pattern.CharPredicate forUnicodeScript(String name) { return null; }

    static Pattern.CharPredicate forUnicodeBlock(String name) {
        switch (Digits.upper(name).replace("_", "").replace(" ", "")) {
            case "BASICLATIN": return Pattern.Range(0, 0x7f);
            case "LATIN-1SUPPLEMENT": return Pattern.Range(0x80, 0xff);
            case "COMBININGDIACRITICALMARKS": return Pattern.Range(0x300, 0x36f);
            case "GREEK": return Pattern.Range(0x370, 0x3ff);
            case "CYRILLIC": return Pattern.Range(0x400, 0x4ff);
            default: return null;
        }
    }
}
