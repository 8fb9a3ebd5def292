// A recursive filter on scalar halves, with enough of them live that packing two to a VGPR counts.
#include "device.h"

constexpr int TAPS = 48;

KERNEL(256) k(const half *x, const half *weights, half *y, short *levels, int n) {
  half weight[TAPS], state[TAPS] = {};
  UNROLL for (int i = 0; i < TAPS; i++) weight[i] = weights[i * 256 + THREAD];
  for (int step = 0; step < n; step++) {
    half value = x[step * 256 + THREAD];
    UNROLL for (int i = 0; i < TAPS; i++) value = state[i] = state[i] * weight[i] + value;
    if (value < 0) levels[THREAD] += short(value * 64) >> 2;
    y[step * 256 + THREAD] = value > 8 ? 1 / value : value;
  }
}
