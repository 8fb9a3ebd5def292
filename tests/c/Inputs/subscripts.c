// Subscripts that leave their row or wrap around, which only SysY rules out.
#include <stdio.h>
#include <sys/mman.h>
#define APART __attribute__((noinline))

int flat[64];
APART void fill(char (*rows)[32], long n, long m) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) ((int *)(rows + i))[j] = i + 1;
}

static int matrix[8][3];
APART int down_columns(int beyond) {
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 8; i++) matrix[i][j] = 10 * i + j;
  return matrix[beyond - 3][beyond];
}

// The index goes from INT_MAX to INT_MIN.
APART int around(int *middle, unsigned start, unsigned count) {
  int sum = 0;
  for (unsigned i = 0; i < count; i++) sum += middle[(int)(start + i)] + middle[(int)(start + i + 1)];
  return sum;
}

int main(int argc, char **argv) {
  fill((void *)flat, argc + 1, argc + 11);
  printf("%d %d\n", flat[8], down_columns(argc + 3));
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  int *all = mmap(0, (1ul << 34) + 4096, PROT_NONE, flags, -1, 0), *end = all + (1ul << 32);
  if (all == MAP_FAILED) return 1;
  mprotect(all, 4096, PROT_READ | PROT_WRITE);
  mprotect(end - 1024, 8192, PROT_READ | PROT_WRITE);
  for (int i = 0; i < 32; i++) all[i] = 1000, end[-1 - i] = 1;
  printf("%d\n", around(all + (1ul << 31), 0x7ffffff6 + argc, 19 + argc));
}
