package sun.util.locale.provider;

import java.util.Locale;

final class TimeZoneNameUtilityCuts {
    private static native String retrieveDisplayName$jdk(String id, boolean daylight, int style, Locale locale);

    static String retrieveDisplayName(String id, boolean daylight, int style, Locale locale) {
        String name = EnglishCalendar.hasZoneNames(locale) ? EnglishCalendar.zoneName(id, daylight, style) : null;
        return name != null ? name : retrieveDisplayName$jdk(id, daylight, style, locale);
    }
}
