package java.util;

/** The usual default is one of the constants, and can be had without the table of properties and the cache of locales. */
final class LocaleCuts {
    private static native Locale initDefault$jdk();
    private static native Locale initDefault$jdk(Locale.Category category);

    static Locale initDefault() {
        if (!HostLocale.startsAmerican()) return initDefault$jdk();
        return System.getProperty("user.country") == null ? Locale.ENGLISH : Locale.US;
    }

    static Locale initDefault(Locale.Category category) {
        return HostLocale.startsAlike(category == Locale.Category.FORMAT ? ".format" : ".display") ? Locale.getDefault() : initDefault$jdk(category);
    }
}
