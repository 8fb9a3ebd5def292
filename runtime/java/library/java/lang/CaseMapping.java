package java.lang;

/** Changes the case of strings, as in the root locale. */
final class CaseMapping {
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
            else if (c == 'Σ' && isLetter(text, i - 1) && !isLetter(text, i + 1)) result.append('ς');
            else result.appendCodePoint(Character.toLowerCase(c));
        }
        return text.contentEquals(result) ? text : result.toString();
    }

    private static boolean isLetter(String text, int index) {
        return index >= 0 && index < text.length() && Character.isLetter(text.charAt(index));
    }
}
