package java.lang;

import java.util.Locale;

/** The locale that {@code LANG} names, where it writes numbers in a way that we lack. */
public final class HostLocale {
    private static native int writeName(byte[] buffer);

    /** Such as {@code de_DE}. Null if it writes numbers as English does, or is not installed. */
    public static String foreignName() {
        byte[] buffer = new byte[64];
        int length = writeName(buffer);
        char[] name = new char[length];
        for (int i = 0; i < length; i++) name[i] = (char) buffer[i];
        return length == 0 ? null : new String(name);
    }

    public static void requireEnglishNumbers(Locale locale) {
        if (locale == null || locale.equals(Locale.US) || locale.equals(Locale.UK) || locale.equals(Locale.ENGLISH) || locale.equals(Locale.ROOT)) return;
        throw new UnsupportedOperationException("There are no number formats for the locale " + locale + "; name Locale.ROOT, or set LC_ALL=C.UTF-8");
    }
}
