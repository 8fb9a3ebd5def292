package java.text;

import java.util.Locale;

/** The patterns of English. */
final class NumberFormatCuts {
    private static final int CURRENCY = 1, PERCENT = 2, INTEGER = 4;

    static NumberFormat getInstance(Locale locale, NumberFormat.Style style, int choice) {
        if (style != null) throw new UnsupportedOperationException("There are no compact number formats");
        String currency = locale.equals(Locale.ROOT) ? "\u00a4\u00a0#,##0.00" : "\u00a4#,##0.00";
        String pattern = choice == CURRENCY ? currency : choice == PERCENT ? "#,##0%" : choice == INTEGER ? "#,##0" : "#,##0.###";
        NumberFormat format = new DecimalFormat(pattern, new DecimalFormatSymbols(locale));
        format.setParseIntegerOnly(choice == INTEGER);
        return format;
    }
}
