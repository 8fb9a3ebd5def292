package sun.util.locale.provider;

import java.util.Locale;
import java.util.TimeZone;

/** The American names of zones, without the JDK's resource bundles. */
final class TimeZoneNameUtilityCuts {
    static void initializer() {}

    static String retrieveDisplayName(String id, boolean daylight, int style, Locale locale) {
        if (!locale.equals(Locale.US) && !locale.equals(Locale.ENGLISH)) {
            throw new UnsupportedOperationException("Time zones have no names in the locale '" + locale + "'");
        }
        String names = Facts.lookUp(style == TimeZone.SHORT ? Release.SHORT_ZONE_NAMES : Release.LONG_ZONE_NAMES, id);
        if (names == null) return null;
        int bar = names.indexOf('|');
        return daylight ? names.substring(bar + 1) : names.substring(0, bar);
    }

    static String[] retrieveDisplayNames(String id, Locale locale) {
        throw new UnsupportedOperationException("A DateTimeFormatter has no names of time zones");
    }

    static String[][] getZoneStrings(Locale locale) { return new String[][] {retrieveDisplayNames("", locale)}; }
}
