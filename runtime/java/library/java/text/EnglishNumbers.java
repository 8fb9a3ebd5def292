package java.text;

import java.util.Locale;

/** The symbols and patterns of English, without the JDK's resource bundles. */
final class EnglishNumbers {
    static final int CURRENCY = 1, PERCENT = 2, SCIENTIFIC = 3, INTEGER = 4;

    private EnglishNumbers() {}

    /** All but those of the currency. */
    static void setSymbols(DecimalFormatSymbols symbols, Locale locale) {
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
        set(symbols, "locale", locale);
    }

    /** For a field whose setter is missing, or reaches {@code Currency}. */
    static void set(DecimalFormatSymbols symbols, String field, Object value) {
        VM.putReference(symbols, VM.fieldOffset(DecimalFormatSymbols.class, field.hashCode()), value);
    }

    static NumberFormat format(Locale locale, int choice) {
        String currency = locale.equals(Locale.ROOT) ? "\u00a4\u00a0#,##0.00" : "\u00a4#,##0.00";
        String pattern = choice == CURRENCY ? currency : choice == PERCENT ? "#,##0%" : choice == INTEGER ? "#,##0" : "#,##0.###";
        NumberFormat format = new DecimalFormat(pattern, new DecimalFormatSymbols(locale));
        format.setParseIntegerOnly(choice == INTEGER);
        return format;
    }
}
