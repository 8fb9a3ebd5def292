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

    private static native double fusedDouble(double a, double b, double c);
    private static native float fusedFloat(float a, float b, float c);

    static double fma(double a, double b, double c) { return MathCuts.fusedDouble(a, b, c); }
    static float fma(float a, float b, float c) { return MathCuts.fusedFloat(a, b, c); }
}
