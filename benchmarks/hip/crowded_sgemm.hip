// A single-precision product whose 8x12 sums do not fit the registers that 1,024 threads leave.
#include "device.h"

constexpr int ROWS = 8, COLUMNS = 12;

KERNEL(1024) k(const float *a, const float *b, float *out, int n) {
  SHARED float left[32 * ROWS], right[32 * COLUMNS];
  float sum[ROWS][COLUMNS] = {};
  int x = THREAD % 32, y = THREAD / 32;
  for (int step = 0; step < n; step++) {
    if (THREAD < 32 * ROWS) left[THREAD] = a[step * 32 * ROWS + THREAD];
    if (THREAD < 32 * COLUMNS) right[THREAD] = b[step * 32 * COLUMNS + THREAD];
    barrier();
    UNROLL for (int i = 0; i < ROWS; i++)
      UNROLL for (int j = 0; j < COLUMNS; j++) sum[i][j] += left[y * ROWS + i] * right[x * COLUMNS + j];
    barrier();
  }
  UNROLL for (int i = 0; i < ROWS; i++)
    UNROLL for (int j = 0; j < COLUMNS; j++) out[((y * ROWS + i) * 32 + x) * COLUMNS + j] = sum[i][j];
}
