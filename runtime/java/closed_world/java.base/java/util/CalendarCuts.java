package java.util;

final class CalendarCuts {
    static Calendar createCalendar(TimeZone zone, Locale locale) { return new GregorianCalendar(zone, locale); }
    static TimeZone defaultTimeZone(Locale locale) { return TimeZone.getDefault(); }
}
