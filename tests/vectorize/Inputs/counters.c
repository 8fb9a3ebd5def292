/* Counters, bounds and subscripts of different widths, also where the narrow ones wrap. */
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>

#define LOOP(name, ...) \
  __attribute__((noinline)) long name(char *a, char *b, long k, size_t n) { __VA_ARGS__; return 0; }

LOOP(int_to_size, for (int i = 0; i < n; i++) a[i] += b[i])
LOOP(unsigned_to_size, for (unsigned i = 0; i < n; i++) a[i] += b[i] + i)
LOOP(int_to_long, int i; for (i = k % 9; i < (long)n; i++) a[i] += b[i + 1]; return i)
LOOP(int_down, for (int i = n; i > k % 9; i--) a[i] += b[i - 1])
LOOP(unsigned_round, size_t end = (unsigned)(k + n); for (unsigned i = k; i != end; i++) a[i] += 3)
LOOP(as_int, for (size_t i = 0; i < n; i++) a[(int)(i + k)] += b[i])
LOOP(as_unsigned, for (size_t i = 0; i < n; i++) a[(unsigned)(i + k)] += b[i])
LOOP(as_unsigned_down, for (size_t i = 0; i < n; i++) a[(unsigned)(k - i)] += b[i])
LOOP(narrow_sum, for (size_t i = 0; i < n; i++) a[(unsigned)i + (unsigned)k] += b[(int)i])

typedef long Loop(char *, char *, long, size_t);
Loop *loops[] = {int_to_size, unsigned_to_size, int_to_long, int_down, unsigned_round,
                 as_int, as_unsigned, as_unsigned_down, narrow_sum};
const long edges[] = {0, 1L << 31, 1L << 32, -(1L << 31), 5L << 32, 0x7fffffffffffff00};

/* Takes in what a loop has written, and clears it. */
__attribute__((noinline)) unsigned long digest(unsigned long sum, volatile char *near) {
  for (int i = -400; i < 400; i++) sum = sum * 31 + (unsigned char)near[i], near[i] = 0;
  return sum;
}

int main(void) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char *memory = mmap(0, 7L << 30, PROT_READ | PROT_WRITE, flags, -1, 0), b[600];
  if (memory == MAP_FAILED) return 1;
  char *a = memory + (5L << 29);
  for (volatile int i = 0; i < 600; i++) b[i] = i * 7;
  for (volatile int at = 0; at < 9; at++) {
    unsigned long sum = 0;
    for (int edge = 0; edge < 6; edge++)
      for (int gap = -135; gap < 140; gap += 67)
        for (size_t n = 0; n < 200; n += 33) {
          sum += loops[at](a, b + 300, edges[edge] + gap, n);
          for (int near = 0; near < 4; near++) sum = digest(sum, a + edges[near]);
        }
    printf("%lx\n", sum);
  }
}
