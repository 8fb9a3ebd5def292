package java.text;

import java.util.Locale;

/** Plain numbers in English need no provider of locales. */
final class NumberFormatCuts {
    private static native NumberFormat getInstance$jdk(Locale locale, NumberFormat.Style style, int choice);

    static NumberFormat getInstance(Locale locale, NumberFormat.Style style, int choice) {
        boolean isPlain = style == null && choice != EnglishNumbers.CURRENCY && choice != EnglishNumbers.SCIENTIFIC;
        return isPlain && HostLocale.isEnglish(locale) ? EnglishNumbers.format(locale, choice) : getInstance$jdk(locale, style, choice);
    }
}
