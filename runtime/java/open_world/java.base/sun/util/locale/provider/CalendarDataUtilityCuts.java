package sun.util.locale.provider;

import java.util.Locale;

final class CalendarDataUtilityCuts {
    private static native int retrieveFirstDayOfWeek$jdk(Locale locale);
    private static native int retrieveMinimalDaysInFirstWeek$jdk(Locale locale);

    static int retrieveFirstDayOfWeek(Locale locale) {
        return HostLocale.isEnglish(locale) ? EnglishCalendar.firstDayOfWeek(locale) : retrieveFirstDayOfWeek$jdk(locale);
    }

    static int retrieveMinimalDaysInFirstWeek(Locale locale) {
        return HostLocale.isEnglish(locale) ? EnglishCalendar.minimalDaysInFirstWeek(locale) : retrieveMinimalDaysInFirstWeek$jdk(locale);
    }
}
