/* Each kind of frame that the back ends make. `subject` calls them all. */
#include <stdarg.h>

long outside(long);
double outside_float(double);
void touch(void *);

#define ALONE __attribute__((noinline))

ALONE long leaf(long a, long b) { return a * b + 1; }

ALONE long shrink_wrapped(long n) {
  if (n < 2) return n;
  return shrink_wrapped(n - 1) * 3 + outside(n);
}

ALONE long several_exits(long n) {
  long a = outside(n);
  if (a == 1) return outside(a) + n;
  if (__builtin_expect(a == 2, 0)) return outside(n + a);
  switch (a) {
  case 3: return 9;
  case 4: return outside(7) - a;
  case 5: return n * a;
  case 6: return outside(a) ^ n;
  }
  return 0;
}

ALONE long many_registers(long n) {
  long a = outside(n), b = outside(a), c = outside(b), d = outside(c), e = outside(d);
  long f = outside(e), g = outside(f), h = outside(g), i = outside(h), j = outside(i);
  long k = outside(j), l = outside(k), m = outside(l);
  return (((((((((((a * b + c) * d + e) * f + g) * h + i) * j + k) * l + m) ^ a) + c) ^ e) + g) ^ i);
}

ALONE double floats(double x) {
  double a = 1, b = 2, c = 3;
  for (double step = x; step < 8; step = outside_float(step)) a += step, b *= a, c -= b * x;
  return a * b + c;
}

#define FRAME_OF(name, size) \
  ALONE long name(long n) { char bytes[size]; touch(bytes); return outside(n) + bytes[0] + n; }
FRAME_OF(medium, 1000)
FRAME_OF(large, 70001)
FRAME_OF(huge, 17000000)

ALONE long dynamic(long n) {
  long sum = 0;
  for (long i = 1; i < n; i++) {
    char bytes[i * 24];
    touch(bytes);
    sum += bytes[0];
  }
  return sum;
}

ALONE long realigned(long n) {
  _Alignas(256) char bytes[40];
  touch(bytes);
  return bytes[0] + n;
}

ALONE long variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  long sum = 0;
  while (count--) sum += outside(va_arg(list, long));
  va_end(list);
  return sum;
}

long subject(long n) {
  long sum = leaf(n, n) + shrink_wrapped(n) + many_registers(n) + (long)floats(n);
  for (long i = 0; i < 7; i++) sum += several_exits(i);
  sum += medium(n) + large(n) + huge(n) + dynamic(n) + dynamic(0) + realigned(n);
  return sum + variadic(9, n, n, n, n, n, n, n, n, n);
}
