/* The natives of `Math` and `StrictMath`. The C library serves where the result is exact, or
 * where Java allows an error in the last place. */
#include "runtime.h"

#include <dlfcn.h>
#include <math.h>

EXPORT double Java_StrictMath_sqrt(double x) { return sqrt(x); }
EXPORT double Java_Math_sqrt(double x) { return sqrt(x); }
EXPORT double Java_Math_floor(double x) { return floor(x); }
EXPORT double Java_Math_ceil(double x) { return ceil(x); }
EXPORT double Java_Math_rint(double x) { return rint(x); }
EXPORT double Java_Math_sin(double x) { return sin(x); }
EXPORT double Java_Math_cos(double x) { return cos(x); }
EXPORT double Java_Math_tan(double x) { return tan(x); }
EXPORT double Java_MathCuts_systemAsin(double x) { return asin(x); }
EXPORT double Java_MathCuts_systemAcos(double x) { return acos(x); }
EXPORT double Java_MathCuts_systemAtan(double x) { return atan(x); }
EXPORT double Java_MathCuts_systemSinh(double x) { return sinh(x); }
EXPORT double Java_MathCuts_systemCosh(double x) { return cosh(x); }
EXPORT double Java_MathCuts_systemTanh(double x) { return tanh(x); }
EXPORT double Java_Math_exp(double x) { return exp(x); }
EXPORT double Java_MathCuts_systemExpm1(double x) { return expm1(x); }
EXPORT double Java_Math_log(double x) { return log(x); }
EXPORT double Java_Math_log10(double x) { return log10l(x); } /* log10 is often an ulp off */
EXPORT double Java_MathCuts_systemLog1p(double x) { return log1p(x); }
EXPORT double Java_MathCuts_systemAtan2(double y, double x) { return atan2(y, x); }
EXPORT double Java_StrictMath_IEEEremainder(double x, double y) { return remainder(x, y); }
EXPORT double Java_MathCuts_fusedDouble(double a, double b, double c) { return fma(a, b, c); }
EXPORT float Java_MathCuts_fusedFloat(float a, float b, float c) { return fmaf(a, b, c); }

EXPORT double Java_Math_pow(double x, double y) {
    if (y == 2) return x * x;
    return isnan(y) || (fabs(x) == 1 && isinf(y)) ? NAN : pow(x, y); /* where C says 1 */
}

EXPORT void *Java_NativeFdlibm_load(Array *path) { return dlopen(path->data, RTLD_LAZY); }
EXPORT void *Java_NativeFdlibm_symbol(void *library, Array *name) { return dlsym(library, name->data); }

/* A JNI function that reads neither its environment nor its class. One of a single number
 * ignores `y`. */
typedef double PureNative(void *environment, void *class, double x, double y);
EXPORT double Java_NativeFdlibm_call(PureNative *function, double x, double y) {
    return function(NULL, NULL, x, y);
}
