package java.text;

import java.util.Locale;

/** The patterns of American English. */
final class NumberFormatCuts {
    private static final int CURRENCY = 1, PERCENT = 2, INTEGER = 4;

    static NumberFormat getInstance(Locale locale, NumberFormat.Style style, int choice) {
        if (style != null) throw new UnsupportedOperationException("There are no compact number formats");
        NumberFormat format = new DecimalFormat(
                choice == CURRENCY ? "\u00a4#,##0.00" : choice == PERCENT ? "#,##0%" : choice == INTEGER ? "#,##0" : "#,##0.###");
        format.setParseIntegerOnly(choice == INTEGER);
        return format;
    }
}
