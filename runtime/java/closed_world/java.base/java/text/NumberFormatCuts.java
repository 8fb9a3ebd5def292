package java.text;

import java.util.Locale;

final class NumberFormatCuts {
    static NumberFormat getInstance(Locale locale, NumberFormat.Style style, int choice) {
        if (style != null) throw new UnsupportedOperationException("There are no compact number formats");
        return EnglishNumbers.format(locale, choice);
    }
}
