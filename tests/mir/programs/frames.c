// Prints what depends on the layout of a frame, on its probes, and on the labels of `asm goto`.
int printf(const char *, ...);
#define APART __attribute__((noinline))

APART void escape(volatile void *p) { asm volatile("" : : "r"(p) : "memory"); }

// The stack protector's promise: an array that overflows reaches no scalar.
APART int scalars_lie_below_arrays(void) {
  long scalar;
  char array[64];
  escape(&scalar), escape(array);
  return (unsigned long)&scalar < (unsigned long)array;
}

// These are too far from the stack pointer, so llc reaches them all from one base register.
APART long far_variables(void) {
  volatile char near[16];
  volatile long a, b;
  volatile _Alignas(16) long pair[2];
  volatile char far[9000];
  a = 1, b = 2, near[1] = 3, pair[1] = 4, far[8999] = 0;
  escape(&a), escape(&b), escape(near), escape(pair), escape(far);
  volatile long *volatile pa = &a, *volatile pb = &b, *volatile pp = pair;
  volatile char *volatile pn = near;
  return *pa + *pb + pn[1] + pp[1];
}

APART long growing(long n) {
  long words[n], sum = 0;
  for (long i = 0; i < n; i++) words[i] = i;
  escape(words);
  for (long i = 0; i < n; i++) sum += words[i];
  return sum;
}

APART int is_negative(long n) {
  asm goto("bltz %0, %l1" : : "r"(n) : : negative);
  return 0;
negative: return 1;
}

int main(void) {
  printf("%d %ld %ld ", scalars_lie_below_arrays(), far_variables(), growing(10));
  printf("%d %d\n", is_negative(1), is_negative(-1));
}
