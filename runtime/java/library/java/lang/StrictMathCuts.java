package java.lang;

/** The JDK's native methods whose results are not exact. */
final class StrictMathCuts {
    static double sin(double x) { return NativeFdlibm.SIN.of(x); }
    static double cos(double x) { return NativeFdlibm.COS.of(x); }
    static double tan(double x) { return NativeFdlibm.TAN.of(x); }
    static double asin(double x) { return NativeFdlibm.ASIN.of(x); }
    static double acos(double x) { return NativeFdlibm.ACOS.of(x); }
    static double atan(double x) { return NativeFdlibm.ATAN.of(x); }
    static double sinh(double x) { return NativeFdlibm.SINH.of(x); }
    static double cosh(double x) { return NativeFdlibm.COSH.of(x); }
    static double tanh(double x) { return NativeFdlibm.TANH.of(x); }
    static double log(double x) { return NativeFdlibm.LOG.of(x); }
    static double log10(double x) { return NativeFdlibm.LOG10.of(x); }
    static double log1p(double x) { return NativeFdlibm.LOG1P.of(x); }
    static double expm1(double x) { return NativeFdlibm.EXPM1.of(x); }
    static double atan2(double y, double x) { return NativeFdlibm.ATAN2.of(y, x); }
}
