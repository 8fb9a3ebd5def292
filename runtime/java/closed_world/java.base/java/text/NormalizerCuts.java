package java.text;

/** Its tables are resources of the JDK. Regular expressions need it only for {@code CANON_EQ}. */
final class NormalizerCuts {
    static String normalize(CharSequence text, Normalizer.Form form) {
        throw new UnsupportedOperationException("Unicode normalisation is not supported");
    }
}
