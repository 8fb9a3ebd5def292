package java.time;

/** Timing something should not bring in the two thousand methods that format dates. */
final class InstantCuts {
    static String toString(Instant instant) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(instant.getEpochSecond(), instant.getNano(), ZoneOffset.UTC);
        return time + (time.getSecond() == 0 && time.getNano() == 0 ? ":00Z" : "Z");
    }
}
