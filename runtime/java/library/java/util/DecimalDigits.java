package java.util;

/** Digits without leading zeros, of which {@code point} stand before the decimal point. */
final class DecimalDigits {
    final StringBuilder digits = new StringBuilder();
    int point;

    DecimalDigits(String text) {
        int end = (text + "E").indexOf('E');
        point = (text.substring(0, end) + ".").indexOf('.');
        if (end < text.length()) point += Integer.parseInt(text.substring(end + 1));
        for (char c : text.substring(0, end).toCharArray()) {
            if (c == '0' && digits.length() == 0) point--;
            else if (c != '.') digits.append(c);
        }
        if (digits.length() == 0) point = 1;
    }

    /** Keeps {@code count} digits, rounding half up. */
    void round(int count) {
        if (count >= digits.length()) return;
        boolean up = count >= 0 && digits.charAt(count) >= '5';
        count = Math.max(count, 0);
        while (up && count > 0 && digits.charAt(count - 1) == '9') count--;
        digits.setLength(count);
        if (up && count > 0) {
            digits.setCharAt(count - 1, (char) (digits.charAt(count - 1) + 1));
        } else if (up) {
            digits.append('1');
            point++;
        }
    }

    String between(int from, int to) {
        StringBuilder text = new StringBuilder();
        for (int i = from; i < to; i++) text.append(i >= 0 && i < digits.length() ? digits.charAt(i) : '0');
        return text.toString();
    }
}
