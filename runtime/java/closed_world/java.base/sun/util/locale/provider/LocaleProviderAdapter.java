package sun.util.locale.provider;

import java.util.Locale;

/** Just what {@code new DecimalFormat()} asks for. */
public class LocaleProviderAdapter {
    public static LocaleProviderAdapter getAdapter(Class<?> provider, Locale locale) { return getResourceBundleBased(); }
    public static LocaleProviderAdapter getResourceBundleBased() { return new LocaleProviderAdapter(); }
    public LocaleResources getLocaleResources(Locale locale) { return new LocaleResources(); }
}
