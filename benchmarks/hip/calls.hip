// Sums that live across calls, one of which multiplies matrices itself.
#include "device.h"

DEVICE __attribute__((noinline)) float gelu(float x) {
  return x > -5 ? x / (1 + __builtin_amdgcn_exp2f(-2.3f * x * (1 + 0.045f * x * x))) : 0;
}

DEVICE __attribute__((noinline)) tile project(const fragment *weights, fragment x, int n) {
  tile sum = {};
  for (int i = 0; i < n; i++) sum = MULTIPLY_ADD(weights[i * 256], x, sum);
  sum[0] = gelu(sum[0]);
  return sum;
}

KERNEL(256) k(const fragment *a, const fragment *weights, tile *out, int n) {
  tile sum[4] = {};
  for (int step = 0; step < n; step++) {
    fragment x = a[step * 256 + THREAD];
    UNROLL for (int i = 0; i < 4; i++) sum[i] = MULTIPLY_ADD(x, weights[i * 256 + THREAD], sum[i]);
    sum[0] += project(weights + THREAD, x, n);
  }
  UNROLL for (int i = 0; i < 4; i++) {
    sum[i][1] = gelu(sum[i][1]);
    out[i * 256 + THREAD] = sum[i];
  }
}
