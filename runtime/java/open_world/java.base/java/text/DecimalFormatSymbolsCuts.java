package java.text;

import java.util.Locale;

/** English needs no provider of locales, until someone asks for its currency. */
final class DecimalFormatSymbolsCuts {
    private static native DecimalFormatSymbols getInstance$jdk(Locale locale);
    private static native void initialize$jdk(DecimalFormatSymbols symbols, Locale locale);

    static DecimalFormatSymbols getInstance(Locale locale) {
        return HostLocale.isEnglish(locale) ? new DecimalFormatSymbols(locale) : getInstance$jdk(locale);
    }

    static void initialize(DecimalFormatSymbols symbols, Locale locale) {
        if (HostLocale.isEnglish(locale)) EnglishNumbers.setSymbols(symbols, locale);
        else initialize$jdk(symbols, locale);
    }
}
