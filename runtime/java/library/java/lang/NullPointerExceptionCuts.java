package java.lang;

/** There are no "helpful" messages, as with {@code -XX:-ShowCodeDetailsInExceptionMessages}. */
final class NullPointerExceptionCuts {
    static String getExtendedNPEMessage(NullPointerException exception) { return null; }
}
