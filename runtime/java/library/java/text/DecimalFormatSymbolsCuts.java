package java.text;

import java.util.Locale;

/** The symbols of English, without the JDK's resource bundles. */
final class DecimalFormatSymbolsCuts {
    static DecimalFormatSymbols getInstance(Locale locale) { return new DecimalFormatSymbols(locale); }
    static void initializeCurrency(DecimalFormatSymbols symbols, Locale locale) {}

    static void initialize(DecimalFormatSymbols symbols, Locale locale) {
        HostLocale.requireEnglishNumbers(locale);
        symbols.setZeroDigit('0');
        symbols.setDigit('#');
        symbols.setMinusSign('-');
        symbols.setPercent('%');
        symbols.setPerMill('\u2030');
        symbols.setPatternSeparator(';');
        symbols.setDecimalSeparator('.');
        symbols.setGroupingSeparator(',');
        symbols.setMonetaryDecimalSeparator('.');
        symbols.setMonetaryGroupingSeparator(',');
        symbols.setExponentSeparator("E");
        symbols.setInfinity("\u221e");
        symbols.setNaN("NaN");
        symbols.setCurrencySymbol(locale.equals(Locale.US) ? "$" : locale.equals(Locale.UK) ? "\u00a3" : "\u00a4");
        set(symbols, "intlCurrencySymbol", locale.equals(Locale.US) ? "USD" : locale.equals(Locale.UK) ? "GBP" : "XXX");
        set(symbols, "locale", locale);
    }

    static java.util.Currency getCurrency(DecimalFormatSymbols symbols) {
        throw new UnsupportedOperationException("java.util.Currency is not supported");
    }

    /** For a field whose setter is missing, or reaches {@code Currency}. */
    private static void set(DecimalFormatSymbols symbols, String field, Object value) {
        VM.putReference(symbols, VM.fieldOffset(DecimalFormatSymbols.class, field.hashCode()), value);
    }
}
