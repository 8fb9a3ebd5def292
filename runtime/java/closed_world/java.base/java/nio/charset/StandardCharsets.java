package java.nio.charset;

public final class StandardCharsets {
    public static final Charset US_ASCII = new Charset("US-ASCII", 7);
    public static final Charset ISO_8859_1 = sun.nio.cs.ISO_8859_1.INSTANCE;
    public static final Charset UTF_8 = sun.nio.cs.UTF_8.INSTANCE;
    public static final Charset UTF_16 = new Charset("UTF-16", 16);
    public static final Charset UTF_16BE = new Charset("UTF-16BE", 16);
    public static final Charset UTF_16LE = new Charset("UTF-16LE", 16);

    private StandardCharsets() {}
}
