package java.util;

/** The default zone is the system's present offset, under its short name. */
final class TimeZoneCuts {
    static TimeZone getDefaultRef() { return new SimpleTimeZone(1000 * VM.zoneOffset(), VM.text(VM.zoneName())); }
    static String getDisplayName(TimeZone zone, boolean daylight, int style, Locale locale) { return zone.getID(); }

    static TimeZone getTimeZone(String name) {
        if (name.equals("UTC") || name.equals("GMT")) return new SimpleTimeZone(0, name);
        throw new UnsupportedOperationException("There is no time zone " + name + " here");
    }
}
