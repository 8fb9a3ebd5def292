package sun.util.locale.provider;

import java.util.Calendar;
import java.util.Locale;
import java.util.Map;

/** Britain has ISO's week, and the other locales the American one. */
final class CalendarDataUtilityCuts {
    static int retrieveFirstDayOfWeek(Locale locale) { return locale.equals(Locale.UK) ? Calendar.MONDAY : Calendar.SUNDAY; }
    static int retrieveMinimalDaysInFirstWeek(Locale locale) { return locale.equals(Locale.UK) ? 4 : 1; }
    static String retrieveJavaTimeFieldValueName(String calendar, int field, int value, int style, Locale locale) { throw unnamed(); }
    static Map<String, Integer> retrieveJavaTimeFieldValueNames(String calendar, int field, int style, Locale locale) { throw unnamed(); }

    private static RuntimeException unnamed() { return new UnsupportedOperationException("Months, days, eras, AM and PM have no names here"); }
}
