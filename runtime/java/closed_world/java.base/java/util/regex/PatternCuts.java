package java.util.regex;

/** See {@code NormalizerCuts}. */
final class PatternCuts {
    static String normalize(String pattern) { return java.text.Normalizer.normalize(pattern, java.text.Normalizer.Form.NFC); }
}
