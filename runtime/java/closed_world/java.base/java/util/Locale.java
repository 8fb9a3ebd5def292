package java.util;

/** The four constants agree on digits and on letter case. The only other is the host's, whose number formats are refused. */
public final class Locale {
    public static final Locale ROOT = new Locale(""), ENGLISH = new Locale("en"), US = new Locale("en", "US"), UK = new Locale("en", "GB");

    public enum Category { DISPLAY, FORMAT }

    private static volatile Locale general = ofHost(), display = general, format = general;

    private final String language, country;

    public Locale(String language) { this(language, ""); }

    public Locale(String language, String country) {
        this.language = language.isEmpty() ? "" : Digits.upper(language).equals("EN") ? "en" : language;
        this.country = Digits.upper(country);
        switch (toString()) {
            case "", "en", "en_US", "en_GB" -> {}
            default -> throw new UnsupportedOperationException("There is no locale " + this + ", only ROOT, ENGLISH, US and UK");
        }
    }

    private Locale(String[] parts) {
        language = parts[0];
        country = parts[1];
    }

    private static Locale ofHost() {
        if (HostLocale.foreignName() == null) return US;
        return new Locale(new String[] {System.getProperty("user.language", ""), System.getProperty("user.country", "")});
    }

    public static Locale getDefault() { return general; }
    public static Locale getDefault(Category category) { return Objects.requireNonNull(category) == Category.FORMAT ? format : display; }
    public static void setDefault(Locale locale) { general = display = format = Objects.requireNonNull(locale, "Can't set default locale to NULL"); }

    public static void setDefault(Category category, Locale locale) {
        if (Objects.requireNonNull(category) == Category.FORMAT) format = Objects.requireNonNull(locale);
        else display = Objects.requireNonNull(locale);
    }

    public String getLanguage() { return language; }
    public String getCountry() { return country; }

    public String getDisplayName() {
        if (!equals(ROOT) && !equals(ENGLISH) && !equals(US) && !equals(UK)) throw new UnsupportedOperationException("There is no name for the locale " + this);
        return equals(ROOT) ? "" : equals(ENGLISH) ? "English" : equals(US) ? "English (United States)" : "English (United Kingdom)";
    }

    public boolean equals(Object object) { return object instanceof Locale other && language.equals(other.language) && country.equals(other.country); }
    public int hashCode() { return toString().hashCode(); }
    public String toString() { return country.isEmpty() ? language : language + "_" + country; }
}
