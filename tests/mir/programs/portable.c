// Prints what depends on state that llc keeps beside a function's instructions, on any CPU.
#include <stdarg.h>
int printf(const char *, ...);
#define APART __attribute__((noinline))

APART void escape(volatile void *p) { asm volatile("" : : "r"(p) : "memory"); }

// The stack protector's promise: an array that overflows reaches no scalar.
APART int scalars_lie_below_arrays(void) {
  long scalar;
  char array[64];
  long other;
  escape(&scalar), escape(array), escape(&other);
  return (unsigned long)&scalar < (unsigned long)array && (unsigned long)&other < (unsigned long)array;
}

// These are too far from the stack pointer, so llc reaches them all from one base register.
APART __attribute__((no_stack_protector)) long far_variables(long n) {
  volatile long a, b;
  volatile char near[16];
  volatile _Alignas(16) long pair[2];
  volatile char far[40000];
  a = n, b = 2, near[1] = 3, pair[1] = 4, far[39999] = 0;
  escape(&a), escape(&b), escape(near), escape(pair), escape(far);
  volatile long *volatile pa = &a, *volatile pb = &b, *volatile pp = pair;
  volatile char *volatile pn = near;
  return *pa + *pb + pn[1] + pp[1];
}

// The two arrays share a slot.
APART long in_turn(long n) {
  long sum = 0;
  for (int turn = 0; turn < 2; turn++) {
    { long first[8]; first[n] = 5, escape(first), sum += first[n]; }
    { int second[16]; second[n] = 6, escape(second), sum += second[n]; }
  }
  return sum;
}

APART long growing(long n) {
  long words[n], sum = 0;
  _Alignas(64) long aligned[2] = {n, 1};
  for (long i = 0; i < n; i++) words[i] = i;
  escape(words), escape(aligned);
  for (long i = 0; i < n; i++) sum += words[i];
  return sum + aligned[0] + (unsigned long)aligned % 64;
}

APART double variadic(int count, ...) {
  va_list rest;
  va_start(rest, count);
  double sum = 0;
  while (count--) sum += va_arg(rest, int), sum *= va_arg(rest, double);
  va_end(rest);
  return sum;
}

// x86-64 pushes the last arguments.
APART long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

APART long passes_many(long n) {
  volatile long kept = n;
  return many(n, 1, 2, 3, 4, 5, 6, n, 8, 9) + many(1, n, 2, 3, 4, 5, n, 7, 8, n) + kept;
}

APART long table(int n, long x) {
  switch (n) {
  case 0: return x * 3;
  case 1: return passes_many(x) + 1;
  case 2: return x / 7;
  case 3: return in_turn(x) - 2;
  case 4: return x << 5;
  case 6: return x ^ 99;
  }
  return 7;
}

// It saves registers on only one path, and spills on it.
APART double crowded(volatile long *p, double x) {
  if (!p) return x;
  long a = *p, b = *p, c = *p, d = *p, e = *p, f = *p, g = *p, h = *p, i = *p, j = *p, k = *p;
  long l = *p, m = *p, n = *p;
  escape(p);
  return x * (many(a, b, c, d, e, f, g, h, i, j) + k * l - m * n + a + b + c + d + e + f + g + h);
}

// A leaf, which may keep its array below the stack pointer.
APART __attribute__((no_stack_protector)) long leaf(int n) {
  volatile long cells[6];
  for (int i = 0; i < 6; i++) cells[i] = i * n;
  return cells[n];
}

APART int jumps(int n) {
  static void *const places[] = {&&first, &&second};
  goto *places[n];
first: escape(&n), n += 40;
second: return n;
}

static __thread int own = 4;

int main(int count, char **words) {
  long three = count + 2;
  printf("%d %ld %ld\n", scalars_lie_below_arrays(), far_variables(count), growing(three * 3));
  printf("%g %g\n", variadic(5, 1, 2., 3, 4., 5, 6., 7, 8., 9, .5), crowded(&three, 1.5));
  for (int i = 0; i < 8; i++) printf("%ld ", table(i, three));
  escape(&own);
  printf("%ld %d %d %d %Lg\n", leaf(three), jumps(0), jumps(count), own, 1.L / three);
}
