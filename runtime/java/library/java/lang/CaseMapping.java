package java.lang;

import java.util.Locale;

/** Changes the case of strings: as in the root locale, but in the three languages that differ. */
final class CaseMapping {
    static boolean isSpecial(String language) {
        return language.equals("tr") || language.equals("az") || language.equals("lt");
    }

    static String upper(String text, Locale locale) {
        return isSpecial(locale.getLanguage()) && Release.OPEN_WORLD ? special(text, locale, true) : upper(text);
    }

    static String lower(String text, Locale locale) {
        return isSpecial(locale.getLanguage()) && Release.OPEN_WORLD ? special(text, locale, false) : lower(text);
    }

    private static String special(String text, Locale locale, boolean upper) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            int c = upper ? ConditionalSpecialCasing.toUpperCaseEx(text, i, locale) : ConditionalSpecialCasing.toLowerCaseEx(text, i, locale);
            if (c != Character.ERROR) result.appendCodePoint(c);
            else if (upper) result.append(ConditionalSpecialCasing.toUpperCaseCharArray(text, i, locale));
            else result.append(ConditionalSpecialCasing.toLowerCaseCharArray(text, i, locale));
        }
        return result.toString();
    }

    static String upper(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
            c = text.codePointAt(i);
            if (c < 0x80) result.append((char) (c >= 'a' && c <= 'z' ? c - 32 : c));
            else if (c <= 0xffff) result.append(Character.toUpperCaseCharArray(c));
            else result.appendCodePoint(Character.toUpperCase(c));
        }
        return text.contentEquals(result) ? text : result.toString();
    }

    static String lower(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
            c = text.codePointAt(i);
            if (c < 0x80) result.append((char) (c >= 'A' && c <= 'Z' ? c + 32 : c));
            else if (c == 'İ') result.append("i\u0307");
            else if (c == 'Σ' && wordHasCase(text, i, -1) && !wordHasCase(text, i, 1)) result.append('ς');
            else result.appendCodePoint(Character.toLowerCase(c));
        }
        return text.contentEquals(result) ? text : result.toString();
    }

    /** Whether the word has a letter with case before that place, or after it, as {@code step} is -1 or 1. */
    private static boolean wordHasCase(String text, int at, int step) {
        while (isInWord(text, at += step)) {
            int c = characterAround(text, at);
            if (Character.isLowerCase(c) || Character.isUpperCase(c) || Character.isTitleCase(c)) return true;
        }
        return false;
    }

    /** Letters but ideographs, digits and marks are, and some punctuation between two letters. */
    private static boolean isInWord(String text, int at) {
        int c = characterAround(text, at), type = Character.getType(c);
        if (type == Character.DASH_PUNCTUATION || type == Character.CONNECTOR_PUNCTUATION || c == '\'' || c == '"' || c == '.') {
            return Character.isLetter(characterAround(text, at - 1)) && Character.isLetter(characterAround(text, at + 1));
        }
        return Character.isLetterOrDigit(c) && !Character.isIdeographic(c) || type == Character.NON_SPACING_MARK || type == Character.FORMAT;
    }

    /** A space beyond the ends. */
    private static int characterAround(String text, int at) {
        if (at < 0 || at >= text.length()) return ' ';
        return Character.isLowSurrogate(text.charAt(at)) ? text.codePointBefore(at + 1) : text.codePointAt(at);
    }
}
