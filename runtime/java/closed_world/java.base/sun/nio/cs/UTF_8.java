package sun.nio.cs;

/** The name by which the JDK's own classes know it. */
public final class UTF_8 extends java.nio.charset.Charset {
    public static final UTF_8 INSTANCE = new UTF_8();

    private UTF_8() { super("UTF-8", 0); }
}
