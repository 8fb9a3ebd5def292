// Two products in a row, so that the sums of each are idle while the other's loop runs.
#include "device.h"

constexpr int SUMS = 12, WORDS = sizeof(tile) / 4;

KERNEL(1024) k(const fragment *a, const fragment *b, const float *gain, tile *out, int n, int m) {
  tile first[SUMS] = {}, second[SUMS] = {};
  for (int step = 0; step < n; step++) {
    fragment x = a[step * 1024 + THREAD];
    UNROLL for (int i = 0; i < SUMS; i++)
      first[i] = MULTIPLY_ADD(x, b[(step * SUMS + i) * 64 + THREAD % 64], first[i]) * gain[step];
  }
  for (int step = 0; step < m; step++) {
    fragment x = b[step * 1024 + THREAD];
    UNROLL for (int i = 0; i < SUMS; i++)
      second[i] = MULTIPLY_ADD(x, a[(step * SUMS + i) * 64 + THREAD % 64], second[i]) * gain[step];
  }
  UNROLL for (int i = 0; i < SUMS; i++) out[i * 1024 + THREAD] = first[i] * second[i];
}
