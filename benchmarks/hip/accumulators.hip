// Inline assembly that keeps its sums in AGPRs, with a call between two loops.
#include "device.h"

constexpr int SUMS = 10;

DEVICE __attribute__((noinline)) float squash(float x) { return x / (1 + __builtin_fabsf(x)); }

KERNEL(256) k(const vec<half, 4> *a, const vec<half, 4> *b, vec<float, 4> *out, int n) {
  vec<float, 4> sum[SUMS];
  UNROLL for (int i = 0; i < SUMS; i++) sum[i] = out[i * 256 + THREAD];
  for (int step = 0; step < n; step++) {
    vec<half, 4> x = a[step * 256 + THREAD];
    UNROLL for (int i = 0; i < SUMS; i++)
      asm("v_mfma_f32_16x16x16f16 %0, %1, %2, %0" : "+a"(sum[i]) : "v"(x), "v"(b[step * SUMS + i]));
  }
  float scale = squash(sum[0][0]);
  UNROLL for (int i = 0; i < SUMS; i++) out[i * 256 + THREAD] = sum[i] * scale;
}
