package java.util;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** The JDK's natives that find the system's zone, by the same clues. */
final class TimeZoneCuts {
    private static final String LOCAL_TIME = "/etc/localtime", ZONES = "zoneinfo/";

    static String getSystemTimeZoneID(String javaHome) {
        String id = System.getenv("TZ");
        if (id == null || id.isEmpty()) id = Release.FEATURE < 25 ? debianZone() : null;
        if (id == null) id = localTimeZone();
        return id == null ? null : without("posix/", without(":", id));
    }

    /** For a zone that the database does not have. */
    static String getSystemGMTOffsetID() {
        int minutes = VM.zoneOffset() / 60;
        return minutes == 0 ? "GMT" : sun.util.calendar.ZoneInfoFile.toCustomID(60_000 * minutes);
    }

    private static String without(String prefix, String text) { return text.startsWith(prefix) ? text.substring(prefix.length()) : text; }

    private static String debianZone() {
        String text = new String(contents("/etc/timezone")), line = text.substring(0, (text + "\n").indexOf('\n'));
        return line.isEmpty() ? null : line;
    }

    /** It is a link into the system's database, or a copy of a file there. */
    private static String localTimeZone() {
        byte[] link = new byte[4096];
        String target = new String(link, 0, Math.max(VM.readLink(VM.terminated(LOCAL_TIME), link), 0));
        if (target.contains(ZONES)) return target.substring(target.indexOf(ZONES) + ZONES.length());
        byte[] rules = contents(LOCAL_TIME);
        if (rules.length == 0) return null;
        if (isCopyOf("UTC", rules)) return "UTC";
        for (String id : TimeZone.getAvailableIDs()) if (isCopyOf(id, rules)) return id;
        return null;
    }

    private static boolean isCopyOf(String id, byte[] rules) { return Arrays.equals(contents("/usr/share/" + ZONES + id), rules); }

    /** Empty if the file cannot be read. */
    private static byte[] contents(String path) {
        try (InputStream in = new FileInputStream(path)) {
            return in.readAllBytes();
        } catch (IOException absent) {
            return new byte[0];
        }
    }
}
