import java.time.*;
import java.util.*;

/** The default zone in winter and in summer, and zones by name. */
public class Zones {
    public static void main(String[] args) {
        System.out.println(ZoneId.systemDefault() + " " + TimeZone.getDefault().getDisplayName() + " " + System.getProperty("user.timezone"));
        for (String text : List.of("1975-07-01T12:00", "2024-01-15T12:00", "2024-03-31T02:30", "2024-10-27T02:30", "2090-07-01T00:00")) {
            ZonedDateTime time = LocalDateTime.parse(text).atZone(ZoneId.systemDefault());
            Calendar calendar = Calendar.getInstance();
            calendar.setTime(Date.from(time.toInstant()));
            calendar.add(Calendar.MONTH, 6);
            System.out.println(time + " " + time.plusHours(1) + " " + calendar.getTime() + " " + calendar.get(Calendar.DST_OFFSET));
        }
        System.out.println(Instant.EPOCH.atZone(ZoneId.of("Asia/Kathmandu")) + " " + ZoneId.getAvailableZoneIds().size());
        for (String id : List.of("America/New_York", "Australia/Lord_Howe", "UTC", "GMT-3", "Nowhere")) {
            TimeZone.setDefault(TimeZone.getTimeZone(id));
            System.out.println(ZoneId.systemDefault() + " " + new Date(1_720_000_000_000L) + " " + TimeZone.getDefault().getDisplayName(true, TimeZone.LONG));
        }
        System.out.println(Instant.MIN + " " + Instant.MAX);
        try {
            ZoneId.of("Europe/Nowhere");
        } catch (DateTimeException unknown) {
            System.out.println(unknown);
        }
    }
}
