// A half-precision product through dynamic LDS, with the next operands fetched ahead, and a bias.
#include "device.h"

constexpr int SIDE = 4;

KERNEL(256) k(const fragment *a, const fragment *b, const float *bias, tile *out, int n) {
  extern SHARED fragment staged[];
  tile sum[SIDE][SIDE] = {};
  fragment next_a = a[THREAD], next_b = b[THREAD];
  for (int step = 1; step <= n; step++) {
    staged[THREAD] = next_a;
    staged[256 + THREAD] = next_b;
    barrier();
    if (step < n) next_a = a[step * 256 + THREAD], next_b = b[step * 256 + THREAD];
    UNROLL for (int i = 0; i < SIDE; i++)
      UNROLL for (int j = 0; j < SIDE; j++) {
        fragment left = staged[i * 64 + THREAD % 64], right = staged[256 + j * 64 + THREAD % 64];
        sum[i][j] = MULTIPLY_ADD(left, right, sum[i][j]);
      }
    barrier();
  }
  UNROLL for (int i = 0; i < SIDE * SIDE; i++)
    out[i * 256 + THREAD] = __builtin_elementwise_max(sum[i / SIDE][i % SIDE] + bias[i], tile{});
}
