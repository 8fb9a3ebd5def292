// Each thread keeps its eight best scores in order, so divergent branches copy whole tuples.
#include "device.h"

constexpr int K = 8;

KERNEL(128) k(const half *x, const unsigned char *weights, half *out, int *indices, int n) {
  half best[K];
  int at[K];
  UNROLL for (int i = 0; i < K; i++) best[i] = -1000, at[i] = -1;
  for (int j = THREAD; j < n; j += 128) {
    half score = x[j] * (half)((weights[j / 2] >> (j & 1) * 4 & 15) - 8);
    int place = j;
    if (score > best[K - 1])
      UNROLL for (int i = 0; i < K; i++)
        if (score > best[i]) {
          half old_score = best[i];
          best[i] = score, score = old_score;
          int old_place = at[i];
          at[i] = place, place = old_place;
        }
  }
  UNROLL for (int i = 0; i < K; i++) {
    float most = best[i];
    UNROLL for (int step = 1; step < 32; step *= 2)
      most = __builtin_fmaxf(most, from_lane(most, THREAD ^ step));
    out[THREAD * K + i] = most;
    indices[THREAD * K + i] = at[i];
  }
  indices[0] = at[n % 8u];
}
