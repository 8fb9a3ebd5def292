package java.util;

/** Turns a token into text for the parsers of numbers, by a {@code Scanner}'s grammar, which is not theirs. */
final class Numerals {
    private Numerals() {}

    /** Null if it is no integer. */
    static String integer(String token, int radix) {
        int start = afterSign(token, 0), end = afterNumeral(token, start, radix);
        return end > start && end == token.length() ? token.replace(",", "") : null;
    }

    /** Null if it is no decimal number. */
    static String decimal(String token) {
        int start = afterSign(token, 0), point = afterNumeral(token, start, 10);
        int end = token.startsWith(".", point) ? afterDigits(token, point + 1, 10) : point;
        if (point == start && end <= point + 1 || !endsWithExponent(token, end, "eE")) return null;
        StringBuilder text = new StringBuilder();
        for (char c : token.toCharArray()) if (c != ',') text.append(c < 0x80 ? c : Character.forDigit(Character.digit(c, 10), 10));
        return text.toString();
    }

    /** Null if it is no floating-point number. */
    static String real(String token) {
        int start = afterSign(token, 0);
        String unsigned = token.substring(start);
        if (unsigned.equals("NaN") || unsigned.equals("Infinity")) return token;
        if (!token.startsWith("0x", start) && !token.startsWith("0X", start)) return decimal(token);
        int point = afterDigits(token, start + 2, 16), end = afterDigits(token, point + 1, 16);
        return token.startsWith(".", point) && end > point + 1 && endsWithExponent(token, end, "pP") ? token : null;
    }

    private static boolean endsWithExponent(String token, int at, String letters) {
        if (at == token.length()) return true;
        int digits = afterSign(token, at + 1);
        return letters.indexOf(token.charAt(at)) >= 0 && digits < token.length() && afterDigits(token, digits, 10) == token.length();
    }

    private static int afterSign(String token, int at) { return token.startsWith("-", at) || token.startsWith("+", at) ? at + 1 : at; }

    private static int afterDigits(String token, int at, int radix) {
        while (at < token.length() && Character.digit(token.charAt(at), radix) >= 0) at++;
        return at;
    }

    /** Digits, perhaps in groups of three. */
    private static int afterNumeral(String token, int start, int radix) {
        int end = afterDigits(token, start, radix);
        if (end == start || end > start + 3 || token.charAt(start) == '0' || !Character.isDigit(token.charAt(start))) return end;
        while (token.startsWith(",", end) && afterDigits(token, end + 1, radix) == end + 4) end += 4;
        return end;
    }
}
