package java.util;

/** English needs no provider of locales. */
final class CalendarCuts {
    private static native Calendar createCalendar$jdk(TimeZone zone, Locale locale);

    static Calendar createCalendar(TimeZone zone, Locale locale) {
        return HostLocale.isEnglish(locale) ? new GregorianCalendar(zone, locale) : createCalendar$jdk(zone, locale);
    }
}
