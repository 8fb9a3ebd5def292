package java.text;

import java.util.Locale;

/** They are in resource bundles of the JDK. */
final class DateFormatSymbolsCuts {
    static DateFormatSymbols getProviderInstance(Locale locale) {
        throw new UnsupportedOperationException("There are no DateFormatSymbols, and so no SimpleDateFormat");
    }
}
