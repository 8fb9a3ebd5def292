package java.text;

import java.util.Locale;

/** Only English, and its currencies. */
final class DecimalFormatSymbolsCuts {
    static DecimalFormatSymbols getInstance(Locale locale) { return new DecimalFormatSymbols(locale); }
    static void initializeCurrency(DecimalFormatSymbols symbols, Locale locale) {}

    static void initialize(DecimalFormatSymbols symbols, Locale locale) {
        HostLocale.requireEnglishNumbers(locale);
        EnglishNumbers.setSymbols(symbols, locale);
        symbols.setCurrencySymbol(locale.equals(Locale.US) ? "$" : locale.equals(Locale.UK) ? "\u00a3" : "\u00a4");
        EnglishNumbers.set(symbols, "intlCurrencySymbol", locale.equals(Locale.US) ? "USD" : locale.equals(Locale.UK) ? "GBP" : "XXX");
    }

    static java.util.Currency getCurrency(DecimalFormatSymbols symbols) {
        throw new UnsupportedOperationException("java.util.Currency is not supported");
    }
}
