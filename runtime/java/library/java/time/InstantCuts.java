package java.time;

/** Timing something should not bring in the two thousand methods that format dates. */
final class InstantCuts {
    private static final long FOUR_CENTURIES = 146_097 * 86_400L;

    /** The first and last years are beyond {@code LocalDateTime}, but the calendar repeats. */
    static String toString(Instant instant) {
        long seconds = instant.getEpochSecond();
        int cycles = Math.abs(seconds) > 100 * FOUR_CENTURIES ? Long.signum(seconds) : 0;
        LocalDateTime time = LocalDateTime.ofEpochSecond(seconds - cycles * FOUR_CENTURIES, instant.getNano(), ZoneOffset.UTC);
        String text = time + (time.getSecond() == 0 && time.getNano() == 0 ? ":00Z" : "Z");
        return cycles == 0 ? text : (cycles > 0 ? "+" : "") + (time.getYear() + 400 * cycles) + text.substring(text.indexOf('-', 1));
    }
}
