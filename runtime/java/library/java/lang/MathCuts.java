package java.lang;

/** What HotSpot has intrinsics for comes from the C library. */
final class MathCuts {
    static native double sqrt(double x);
    static native double floor(double x);
    static native double ceil(double x);
    static native double rint(double x);
    static native double sin(double x);
    static native double cos(double x);
    static native double tan(double x);
    static native double exp(double x);
    static native double log(double x);
    static native double log10(double x);
    static native double pow(double x, double y);

    private static native double systemAsin(double x);
    private static native double systemAcos(double x);
    private static native double systemAtan(double x);
    private static native double systemSinh(double x);
    private static native double systemCosh(double x);
    private static native double systemTanh(double x);
    private static native double systemExpm1(double x);
    private static native double systemLog1p(double x);
    private static native double systemAtan2(double y, double x);

    /** The JDK leaves the rest to {@code StrictMath}. Where that lacks its library, a close result is allowed here. */
    private static boolean isStrict() { return Release.FEATURE >= 21 || !NativeFdlibm.isMissing(); }

    static double asin(double x) { return isStrict() ? StrictMath.asin(x) : systemAsin(x); }
    static double acos(double x) { return isStrict() ? StrictMath.acos(x) : systemAcos(x); }
    static double atan(double x) { return isStrict() ? StrictMath.atan(x) : systemAtan(x); }
    static double sinh(double x) { return isStrict() ? StrictMath.sinh(x) : systemSinh(x); }
    static double cosh(double x) { return isStrict() ? StrictMath.cosh(x) : systemCosh(x); }
    static double tanh(double x) { return isStrict() ? StrictMath.tanh(x) : systemTanh(x); }
    static double expm1(double x) { return isStrict() ? StrictMath.expm1(x) : systemExpm1(x); }
    static double log1p(double x) { return isStrict() ? StrictMath.log1p(x) : systemLog1p(x); }
    static double atan2(double y, double x) { return isStrict() ? StrictMath.atan2(y, x) : systemAtan2(y, x); }

    private static native double fusedDouble(double a, double b, double c);
    private static native float fusedFloat(float a, float b, float c);

    static double fma(double a, double b, double c) { return MathCuts.fusedDouble(a, b, c); }
    static float fma(float a, float b, float c) { return MathCuts.fusedFloat(a, b, c); }
}
