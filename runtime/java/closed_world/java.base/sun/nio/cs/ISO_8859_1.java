package sun.nio.cs;

/** The name by which the JDK's own classes know it. */
public final class ISO_8859_1 extends java.nio.charset.Charset {
    public static final ISO_8859_1 INSTANCE = new ISO_8859_1();

    private ISO_8859_1() { super("ISO-8859-1", 8); }
}
