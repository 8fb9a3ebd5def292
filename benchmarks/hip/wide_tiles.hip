// As many sums as a wave has room for.
#include "device.h"

constexpr int ROWS = 4, COLUMNS = sizeof(tile) == 16 ? 14 : 6;

KERNEL(128) k(const fragment *a, const fragment *b, tile *out, int n) {
  tile sum[ROWS][COLUMNS] = {};
  for (int step = 0; step < n; step++) {
    UNROLL for (int i = 0; i < ROWS; i++)
      UNROLL for (int j = 0; j < COLUMNS; j++) {
        fragment left = a[(step * ROWS + i) * 128 + THREAD];
        sum[i][j] = MULTIPLY_ADD(left, b[(step * COLUMNS + j) * 128 + THREAD], sum[i][j]);
      }
  }
  UNROLL for (int i = 0; i < ROWS * COLUMNS; i++) out[i * 128 + THREAD] = sum[i / COLUMNS][i % COLUMNS];
}
