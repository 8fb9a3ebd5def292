// One function for each thing that asks llc for state beside its instructions.
#include <stdarg.h>

void use(void *, ...);
int setjmp(void *) __attribute__((returns_twice));
extern __thread int foreign;
static __thread int own;
struct big { long words[40]; };

int variadic(int n, ...) {
  va_list rest;
  va_start(rest, n);
  int sum = va_arg(rest, int) + va_arg(rest, double);
  use(&rest);
  va_end(rest);
  return sum;
}

int table(int n) {
  switch (n) {
  case 0: use(0); break;
  case 1: use(0, 1); break;
  case 2: return foreign;
  case 3: return own++;
  case 4: use(0, 0.1); break;
  case 6: __builtin_trap();
  }
  return 7;
}

int computed_goto(int n) {
  static void *places[] = {&&first, &&second};
  goto *places[n];
first: use(&&second);
second: return n;
}

int asm_goto(long n) {
  asm goto("bltz %0, %l1" : : "r"(n) : : negative);
  return 0;
negative: return 1;
}

int asm_goto_with_output(long n) {
  asm goto("bltz %0, %l[negative]\n beqz %0, %l[zero]" : "+r"(n) : : : negative, zero);
  use(0);
zero: return n;
negative: return -n;
}

void arrays(int n) {
  long scalar;
  char small[4], large[5000];
  _Alignas(64) int aligned[3];
  use(&scalar, small, large, aligned);
}

long by_value(struct big value, long a, long b, long c, long d, long e, long f, long g, char h) {
  use(&value, value);
  return h;
}

int twice(void *buffer, int n) { return setjmp(buffer) ? n : (use(buffer), 0); }
int tail(int n) { __attribute__((musttail)) return table(n); }
void *frames(void) { use(__builtin_return_address(0)); return __builtin_frame_address(1); }
void unwind(void) { __builtin_unwind_init(); }
long double wide(long double a, __int128 b) { return a * b; }
int atomic(_Atomic char *p) { return (*p)++; }
void streaming(int *p) { __builtin_nontemporal_store(1, p); __builtin_prefetch(p + 64); }
__attribute__((interrupt("machine"))) void interrupt(void) { use(0); }
__attribute__((naked)) void naked(void) { asm("ret"); }
__attribute__((cold, section(".text.rare"), aligned(64), weak)) void placed(void) { use(0); }
__attribute__((constructor, visibility("hidden"))) void early(void) { use(0); }
__attribute__((preserve_most)) void preserving(void) { use(0); }
__attribute__((optnone, noinline)) int unoptimised(int n) { return n + 1; }
__attribute__((target("arch=+zbb"))) int counted(int n) { return __builtin_popcount(n); }
int alias(int) __attribute__((alias("table")));
void growing(long n) { char bytes[n]; use(bytes); }
