// Normalises a row of halves that stays in registers, and quantises it to bytes.
#include "device.h"

constexpr int PIECES = 4;
using piece = vec<half, 8>;

DEVICE float sum_of_group(float value) {
  extern SHARED float partial[];
  for (int step = 16; step; step /= 2) value += from_lane(value, THREAD ^ step);
  if (THREAD % 32 == 0) partial[THREAD / 32] = value;
  barrier();
  value = partial[0] + partial[1] + partial[2] + partial[3];
  barrier();
  return value;
}

KERNEL(128) k(const piece *x, const piece *gain, piece *y, vec<char, 8> *bytes, int rows) {
  for (int row = GROUP; row < rows; row += 64) {
    piece held[PIECES];
    float sum = 0, squares = 0;
    UNROLL for (int i = 0; i < PIECES; i++) {
      held[i] = x[(row * PIECES + i) * 128 + THREAD];
      UNROLL for (int j = 0; j < 8; j++) sum += held[i][j], squares += float(held[i][j]) * held[i][j];
    }
    float mean = sum_of_group(sum) / 4096;
    float scale = __builtin_amdgcn_rsqf(sum_of_group(squares) / 4096 - mean * mean + 1e-5f);
    UNROLL for (int i = 0; i < PIECES; i++) {
      piece result = gain[i * 128 + THREAD];
      UNROLL for (int j = 0; j < 8; j++) result[j] *= half((held[i][j] - mean) * scale);
      y[(row * PIECES + i) * 128 + THREAD] = result;
      bytes[(row * PIECES + i) * 128 + THREAD] = __builtin_convertvector(result * 16, vec<char, 8>);
    }
  }
}
