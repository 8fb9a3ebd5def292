package java.util;

/** A name and no more: text is always handled as in the root locale. */
public final class Locale {
    public static final Locale ROOT = new Locale(""), ENGLISH = new Locale("en"), US = new Locale("en", "US"), UK = new Locale("en", "GB");

    public enum Category { DISPLAY, FORMAT }

    private final String language, country;

    private Locale(String language) { this(language, ""); }

    private Locale(String language, String country) {
        this.language = language;
        this.country = country;
    }

    public static Locale getDefault() { return US; }
    public static Locale getDefault(Category category) { return US; }
    public static void setDefault(Locale locale) {}
    public String getLanguage() { return language; }
    public String getCountry() { return country; }
    public String getDisplayName() { return toString(); }
    public String toString() { return country.isEmpty() ? language : language + "_" + country; }
}
