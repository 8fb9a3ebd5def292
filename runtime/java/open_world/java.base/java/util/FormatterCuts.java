package java.util;

import java.io.IOException;

/** The JDK's takes a thousand methods to print a number: regular expressions, and the providers of locales. English needs neither. */
final class FormatterCuts {
    private static final class Whole {
        static { initializer$jdk(); }

        static Formatter format(Formatter formatter, Locale locale, String format, Object[] values) { return format$jdk(formatter, locale, format, values); }
    }

    private static native void initializer$jdk();
    private static native Formatter format$jdk(Formatter formatter, Locale locale, String format, Object[] values);

    static void initializer() {}

    static Formatter format(Formatter formatter, Locale locale, String format, Object[] values) {
        if (locale != formatter.locale() || locale != null && !HostLocale.isEnglish(locale)) return Whole.format(formatter, locale, format, values);
        FormatSpecifier first;
        try {
            first = FormatSpecifier.parse(format);
        } catch (UnsupportedOperationException dateOrHexadecimal) {
            return Whole.format(formatter, locale, format, values);
        }
        try {
            FormatSpecifier.write(formatter, locale, format, first, values);
        } catch (IOException error) {
            VM.putReference(formatter, VM.fieldOffset(Formatter.class, "lastException".hashCode()), error);
        }
        return formatter;
    }
}
