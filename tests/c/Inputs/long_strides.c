// Subscripts that never overflow, and move by 2^31 in an iteration once their loops are unrolled.
#include <stdio.h>
#include <sys/mman.h>

#define SUM(name, subscript)                                                    \
  __attribute__((noinline)) int name(char *p, int start, int a, int b, int n) { \
    int sum = 0;                                                                \
    for (int i = 0; i < n; i++) sum += p[subscript];                            \
    return sum;                                                                 \
  }

SUM(two_steps, start + i * a + i * b)
SUM(product, (start + i * a) * b)
SUM(constant, (start + i) * (1 << 29))

int main(void) {
  long half = 1L << 31;
  char *p = mmap(0, 4 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  p += 3 * half;
  p[-half] = 1;
  p[half / 2] = 20;
  volatile int n = 8;
  printf("%d %d %d\n", two_steps(p, -half, 1 << 28, 1 << 28, n), product(p, -4, 1, 1 << 29, n),
         constant(p, -4, 0, 0, n));
}
