// A double-precision stencil that slides a window of three rows, so values rotate at each step.
#include "device.h"

constexpr int WIDTH = 10;

KERNEL(256) k(const double *in, double *out, const double *weights, int n) {
  double window[3][WIDTH + 2] = {};
  for (int row = 0; row < n; row++) {
    UNROLL for (int x = 0; x < WIDTH + 2; x++) {
      window[0][x] = window[1][x];
      window[1][x] = window[2][x];
      window[2][x] = in[(row * 256 + THREAD) * WIDTH + x];
    }
    UNROLL for (int x = 0; x < WIDTH; x++) {
      double sum = 0;
      UNROLL for (int i = 0; i < 9; i++) sum += weights[i] * window[i / 3][x + i % 3];
      if (sum > 0) out[(row * 256 + THREAD) * WIDTH + x] = sum;
    }
  }
}
