package java.time.zone;

import java.util.Set;

/** The JDK's database is the only provider. Others would take a service loader. */
final class ZoneRulesProviderCuts {
    private static final class Database {
        static final ZoneRulesProvider PROVIDER = new TzdbZoneRulesProvider();
        static final Set<String> IDS = java.util.Collections.unmodifiableSet(PROVIDER.provideZoneIds());
    }

    static void initializer() {}
    static Set<String> getAvailableZoneIds() { return Database.IDS; }
    static boolean refresh() { return false; }

    static ZoneRulesProvider getProvider(String id) {
        if (!Database.IDS.contains(id)) throw new ZoneRulesException("Unknown time-zone ID: " + id);
        return Database.PROVIDER;
    }

    static void registerProvider(ZoneRulesProvider provider) {
        throw new UnsupportedOperationException("Further providers of time zones are not supported");
    }
}
