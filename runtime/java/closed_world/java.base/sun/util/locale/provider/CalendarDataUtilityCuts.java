package sun.util.locale.provider;

import java.util.Locale;
import java.util.Map;

final class CalendarDataUtilityCuts {
    static int retrieveFirstDayOfWeek(Locale locale) { return EnglishCalendar.firstDayOfWeek(locale); }
    static int retrieveMinimalDaysInFirstWeek(Locale locale) { return EnglishCalendar.minimalDaysInFirstWeek(locale); }
    static String retrieveJavaTimeFieldValueName(String calendar, int field, int value, int style, Locale locale) { throw unnamed(); }
    static Map<String, Integer> retrieveJavaTimeFieldValueNames(String calendar, int field, int style, Locale locale) { throw unnamed(); }

    private static RuntimeException unnamed() { return new UnsupportedOperationException("Months, days, eras, AM and PM have no names here"); }
}
