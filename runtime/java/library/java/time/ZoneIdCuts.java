package java.time;

/** The only zones are fixed offsets, and the default is the system's at present. */
final class ZoneIdCuts {
    static ZoneId systemDefault() { return ZoneOffset.ofTotalSeconds(VM.zoneOffset()); }
}
