/* Built twice, as the caller and as the callee: each half may come from another compiler. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
typedef long double real;

real crowded(int, real, double, real, real, real, real, real, real, float, real, long, real);
real sum(int, ...);
void report(real, real);

#ifdef CALLEE
real crowded(int a, real b, double c, real d, real e, real f, real g, real h, real i, float j,
             real k, long l, real m) {
  return (a - b) / c + d * e - f / g + h - i * j + k / l - m;
}

real sum(int count, ...) {
  va_list list;
  va_start(list, count);
  real total = 0;
  while (count--) total = total / va_arg(list, int) + va_arg(list, real);
  va_end(list);
  return total;
}

void report(real a, real b) {
  printf("%d%d%d%d%d%d%d %d%d%d%d\n", a < b, a <= b, a == b, a != b, a > b, !(a >= b),
         isunordered(a, b), !!isnan(a), !!isinf(a), !!isnormal(a), !!signbit(-a));
}
#else
static __attribute__((noinline)) real second(real unused, real x) { return x; }

int main(void) {
  static volatile real values[] = {0.0L, -0.0L, 1.1L, -3, -LDBL_MIN / 4, INFINITY, NAN};
  for (int i = 0; i < 49; i++) report(values[i / 7], values[i % 7]);
  for (int i = 0; i < 9; i++) sum(0); /* Even a result that is not used leaves the x87 stack. */
  real x = values[2], (*volatile parse)(const char *, char **) = strtold;
  printf("%La\n", crowded(1, x, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, parse("0.3", 0)));
  printf("%La %La\n", sum(2, 3, x, 7, -x), second(x, sqrtl(x)) + second(1, fabsl(-x)));
  printf("%a %a %ld %lu\n", (double)x, (float)x, (long)(x * -1e18), (unsigned long)(x * 1e19L));
  int exponent;
  printf("%La %La", frexpl(x * 100, &exponent), fmodl(x * (unsigned long)-values[3], 0.5f * (float)x));
  printf(" %d\n", exponent);
}
#endif
