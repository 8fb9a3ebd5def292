package sun.util.locale.provider;

import java.util.Calendar;
import java.util.Locale;

/** The American week. */
final class CalendarDataUtilityCuts {
    static int retrieveFirstDayOfWeek(Locale locale) { return Calendar.SUNDAY; }
    static int retrieveMinimalDaysInFirstWeek(Locale locale) { return 1; }
}
