package sun.util.locale.provider;

import java.util.Calendar;
import java.util.Locale;
import java.util.TimeZone;

/** What printing a date or finding a week takes in English, without the JDK's resource bundles. */
final class EnglishCalendar {
    private EnglishCalendar() {}

    // Britain has ISO's week, and the other locales the American one.
    static int firstDayOfWeek(Locale locale) { return locale.equals(Locale.UK) ? Calendar.MONDAY : Calendar.SUNDAY; }
    static int minimalDaysInFirstWeek(Locale locale) { return locale.equals(Locale.UK) ? 4 : 1; }

    static boolean hasZoneNames(Locale locale) { return locale.equals(Locale.US) || locale.equals(Locale.ENGLISH); }

    /** Null for a zone that the JDK does not list. */
    static String zoneName(String id, boolean daylight, int style) {
        String names = Facts.lookUp(style == TimeZone.SHORT ? Release.SHORT_ZONE_NAMES : Release.LONG_ZONE_NAMES, id);
        if (names == null) return null;
        int bar = names.indexOf('|');
        return daylight ? names.substring(bar + 1) : names.substring(0, bar);
    }
}
