package sun.util.locale.provider;

import java.util.Locale;

/** The American names of zones, without the JDK's resource bundles. */
final class TimeZoneNameUtilityCuts {
    static void initializer() {}

    static String retrieveDisplayName(String id, boolean daylight, int style, Locale locale) {
        if (EnglishCalendar.hasZoneNames(locale)) return EnglishCalendar.zoneName(id, daylight, style);
        throw new UnsupportedOperationException("Time zones have no names in the locale '" + locale + "'");
    }

    static String[] retrieveDisplayNames(String id, Locale locale) {
        throw new UnsupportedOperationException("A DateTimeFormatter has no names of time zones");
    }

    static String[][] getZoneStrings(Locale locale) { return new String[][] {retrieveDisplayNames("", locale)}; }
}
