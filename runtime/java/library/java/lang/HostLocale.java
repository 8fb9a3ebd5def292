package java.lang;

import java.util.Locale;

/** The locale that {@code LANG} names, and which locales write numbers as our own code does. */
public final class HostLocale {
    private static native int writeName(byte[] buffer);
    private static native long name(boolean forFormats);

    private static final class Start {
        static final boolean IS_AMERICAN = startsAmerican() && startsAlike(".format");
        static final String LANGUAGE = System.getProperty("user.language", "");
    }

    /** Such as {@code de_DE}, or {@code de}. An executable knows only how to write English, and so calls the like of it American. */
    static String nameFor(boolean formats) {
        if (!Release.OPEN_WORLD) return foreignName() == null ? "en_US" : foreignName();
        String name = VM.text(name(formats)).replace('@', '.');
        if (name.equals("C") || name.equals("POSIX")) return "en_US";
        return name.startsWith("C.") ? "en" : name.substring(0, name.concat(".").indexOf('.'));
    }

    /** Of the default locale, which few programs that change a letter's case need otherwise. */
    static boolean hasSpecialCases() {
        return CaseMapping.isSpecial(Members.isInitialized(Locale.class) ? Locale.getDefault().getLanguage() : Start.LANGUAGE);
    }

    /** Such as {@code de_DE}. Null if it writes numbers as English does, or is not installed. */
    public static String foreignName() {
        byte[] buffer = new byte[64];
        int length = writeName(buffer);
        char[] name = new char[length];
        for (int i = 0; i < length; i++) name[i] = (char) buffer[i];
        return length == 0 ? null : new String(name);
    }

    /** Whether no property such as {@code user.script.format} sets one of these parts of a default locale. */
    private static boolean lacks(String category, String... parts) {
        for (String part : parts) if (System.getProperty("user.".concat(part).concat(category)) != null) return false;
        return true;
    }

    /** Whether the properties make the default {@code Locale.ENGLISH} or {@code Locale.US}. */
    public static boolean startsAmerican() {
        return "en".equals(System.getProperty("user.language")) && System.getProperty("user.country", "US").equals("US")
                && lacks("", "region", "script", "variant", "extensions");
    }

    public static boolean startsAlike(String category) { return lacks(category, "language", "country", "script", "variant", "extensions"); }

    /** The default for formats; or null where that formats these values alike, and spares a program the JDK's locales. */
    public static Locale forFormatting(Object[] values) {
        boolean isPlain = Release.OPEN_WORLD && !Members.isInitialized(Locale.class) && Start.IS_AMERICAN;
        for (int i = 0; isPlain && values != null && i < values.length; i++) isPlain = !(values[i] instanceof java.util.Formattable);
        return isPlain ? null : Locale.getDefault(Locale.Category.FORMAT);
    }

    public static boolean isEnglish(Locale locale) {
        return locale.equals(Locale.US) || locale.equals(Locale.ENGLISH) || locale.equals(Locale.ROOT) || locale.equals(Locale.UK);
    }

    public static void requireEnglishNumbers(Locale locale) {
        if (locale == null || isEnglish(locale)) return;
        throw new UnsupportedOperationException("There are no number formats for the locale " + locale + "; name Locale.ROOT, or set LC_ALL=C.UTF-8");
    }
}
