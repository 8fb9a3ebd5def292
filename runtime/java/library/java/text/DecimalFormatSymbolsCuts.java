package java.text;

import java.util.Locale;

/** The symbols of English, without the JDK's resource bundles. */
final class DecimalFormatSymbolsCuts {
    static DecimalFormatSymbols getInstance(Locale locale) { return new DecimalFormatSymbols(locale); }
    static void initializeCurrency(DecimalFormatSymbols symbols, Locale locale) {}

    static void initialize(DecimalFormatSymbols symbols, Locale locale) {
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
        symbols.setCurrencySymbol("$");
    }
}
