package sun.util.locale.provider;

public class LocaleResources {
    public String[] getNumberPatterns() { return new String[] {"#,##0.###"}; }
}
