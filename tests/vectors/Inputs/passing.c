/* Compiled twice: with SELF and OTHER as ours_ and theirs_, and the other way round. */
#include <stdarg.h>
#include <stdio.h>
#include "passing.h"
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define OWN(name) NAMED(SELF, name)
#define FAR(name) NAMED(OTHER, name)

int OWN(small)(c4 a, s4 b, f2 c) { return a[0] + 3 * a[3] + 5 * b[2] + (int)(c[0] - c[1]); }
s4 OWN(shorts)(s4 a, int k) { return (a << 2) - (short)k; }
c16 OWN(bytes)(c16 a, d2 b) { return a + (c16)(a > 7) + (unsigned char)b[1]; }
f4 OWN(many)(int k, f4 a, f4 b, f4 c, f4 d, f4 e, f4 f, f4 g, double x, f4 h, float y, i4 i) {
  return a - b + c * d - e + f * g + h * (float)x + y * k + __builtin_convertvector(i, f4);
}
long OWN(wide)(int k, f8 a, long j, l8 b) { return k + (long)a[k] * j + b[k] - b[7]; }
pair OWN(pairs)(pair p, f4 v) { return (pair){p.b * v, p.a - v}; }
mixed OWN(mix)(mixed m) { return (mixed){m.a * m.b, m.a[1]}; }
int OWN(variadic)(int count, ...) {
  va_list list;
  va_start(list, count);
  i4 sum = {0};
  while (count--) sum = sum * 3 + va_arg(list, i4);
  f8 last = va_arg(list, f8);
  va_end(list);
  return sum[0] - sum[3] + (int)last[6];
}

void OWN(calls)(void) {
  f4 v = {1, 2, 3, 4}, w = {-5, 6, 0.5, 8};
  i4 n = {9, -10, 11, 12};
  f8 eight = {1, 2, 3, 4, 5, 6, 7, 8};
  printf("%d\n", FAR(small)((c4){1, 2, 3, -4}, (s4){5, 6, -7, 8}, (f2){30, 9}));
  s4 s = FAR(shorts)((s4){1, -2, 3, 4}, 5);
  c16 c = FAR(bytes)((c16){1, 200, 9}, (d2){1, 20});
  f4 m = FAR(many)(3, v, w, v, w, w, v, v, 2.5, w, 1.5f, n);
  printf("%d %d %d %d %d %g %g\n", s[1], s[3], c[0], c[1], c[2], m[0], m[3]);
  printf("%ld\n", FAR(wide)(5, eight, 7, (l8){1, 2, 3, 4, 5, 60, 7, 8}));
  pair p = FAR(pairs)((pair){v, w}, w);
  mixed x = FAR(mix)((mixed){{2, 3}, 4});
  printf("%g %g %g %g %g\n", p.a[1], p.b[3], x.a[0], x.a[1], x.b);
  printf("%d\n", FAR(variadic)(10, n, n, n + 1, n, n, n, n, n, n - 2, n, eight));
}

#ifdef MAIN
void FAR(calls)(void);
int main(void) {
  OWN(calls)();
  FAR(calls)();
}
#endif
