package java.lang;

/**
 * A function of the fdlibm that JDKs before 21 have in {@code libjava.so}, and that defines {@code StrictMath} bit for
 * bit. That library does not load without {@code libjvm.so}, but no JVM is started.
 */
final class NativeFdlibm {
    private static final long LIBRARY = open("server/libjvm.so") == 0 ? 0 : open("libjava.so");

    static final NativeFdlibm SIN = new NativeFdlibm("sin");
    static final NativeFdlibm COS = new NativeFdlibm("cos");
    static final NativeFdlibm TAN = new NativeFdlibm("tan");
    static final NativeFdlibm ASIN = new NativeFdlibm("asin");
    static final NativeFdlibm ACOS = new NativeFdlibm("acos");
    static final NativeFdlibm ATAN = new NativeFdlibm("atan");
    static final NativeFdlibm SINH = new NativeFdlibm("sinh");
    static final NativeFdlibm COSH = new NativeFdlibm("cosh");
    static final NativeFdlibm TANH = new NativeFdlibm("tanh");
    static final NativeFdlibm LOG = new NativeFdlibm("log");
    static final NativeFdlibm LOG10 = new NativeFdlibm("log10");
    static final NativeFdlibm LOG1P = new NativeFdlibm("log1p");
    static final NativeFdlibm EXPM1 = new NativeFdlibm("expm1");
    static final NativeFdlibm ATAN2 = new NativeFdlibm("atan2");

    private static native long load(byte[] path);
    private static native long symbol(long library, byte[] name);
    private static native double call(long function, double x, double y);

    private static long open(String name) { return load(VM.terminated(Facts.jdkHome() + "/lib/" + name)); }

    private final String name;
    private final long address;

    private NativeFdlibm(String name) {
        this.name = name;
        address = LIBRARY == 0 ? 0 : symbol(LIBRARY, VM.terminated("Java_java_lang_StrictMath_" + name));
    }

    static boolean isMissing() { return SIN.address == 0; }

    double of(double x) { return of(x, 0); }

    double of(double x, double y) {
        if (address != 0) return call(address, x, y);
        throw new UnsatisfiedLinkError("StrictMath." + name + " needs lib/libjava.so and lib/server/libjvm.so of a JDK "
                + Release.FEATURE + ", and " + Facts.jdkHome() + " has none; set JAVA_HOME");
    }
}
