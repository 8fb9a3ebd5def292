package java.nio.charset;

/** The commonest name needs no table of aliases. */
final class CharsetCuts {
    private static native Charset lookup$jdk(String name);

    static Charset lookup(String name) { return "UTF-8".equals(name) || "utf-8".equals(name) ? sun.nio.cs.UTF_8.INSTANCE : lookup$jdk(name); }
}
