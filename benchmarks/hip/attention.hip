// Attention with a running softmax: two matrix products, with vector arithmetic on their results.
#include "device.h"

constexpr int DEPTH = 4, KEYS = 4, WORDS = sizeof(tile) / 4, HALVES = sizeof(fragment) / 2;

KERNEL(256) k(const fragment *q, const fragment *keys, const fragment *values, tile *out, int n) {
  fragment query[DEPTH];
  tile sum[DEPTH] = {};
  float most = -1e30f, total = 0;
  UNROLL for (int d = 0; d < DEPTH; d++) query[d] = q[d * 256 + THREAD];
  for (int step = 0; step < n; step++) {
    tile score[KEYS] = {};
    float top = most;
    UNROLL for (int j = 0; j < KEYS; j++) {
      const fragment *row = keys + (step * KEYS + j) * DEPTH * 256 + THREAD;
      UNROLL for (int d = 0; d < DEPTH; d++) score[j] = MULTIPLY_ADD(row[d * 256], query[d], score[j]);
      UNROLL for (int w = 0; w < WORDS; w++) top = __builtin_fmaxf(top, score[j][w]);
    }
    top = __builtin_fmaxf(top, from_lane(top, THREAD ^ 16));
    float scale = __builtin_amdgcn_exp2f(most - top);
    most = top;
    total *= scale;
    UNROLL for (int d = 0; d < DEPTH; d++) sum[d] *= scale;
    UNROLL for (int j = 0; j < KEYS; j++) {
      fragment weights;
      UNROLL for (int w = 0; w < HALVES; w++) {
        float weight = __builtin_amdgcn_exp2f(score[j][w % WORDS] - top);
        total += weight;
        weights[w] = weight;
      }
      const fragment *row = values + (step * KEYS + j) * DEPTH * 256 + THREAD;
      UNROLL for (int d = 0; d < DEPTH; d++) sum[d] = MULTIPLY_ADD(row[d * 256], weights, sum[d]);
    }
  }
  UNROLL for (int d = 0; d < DEPTH; d++) out[d * 256 + THREAD] = sum[d] / total;
}
