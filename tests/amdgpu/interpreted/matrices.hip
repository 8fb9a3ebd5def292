// C += A * transpose(B) for row-major matrices, by one matrix instruction each.
// A kernel is named OUTPUT_BLOCKS_SIZE_DEPTH_INPUT.
#include "device.h"

using f16 = half;
using bf16 = short;
using f32 = float;
using f64 = double;
using i8 = char;
using fp8bf8 = char;
using i32 = int;

// An operand is whichever type the builtin wants for these bits.
template <class T, int N> struct Fragment {
  T elements[N];
  template <class Wanted> DEVICE operator Wanted() const {
    return __builtin_bit_cast(Wanted, elements);
  }
};

// `row` counts through all blocks, and is that of a lane's element `e`, which is at `e * spread`.
#define PRODUCT(out, blocks, size, depth, in, inputs, spread, row, call)                 \
  KERNEL out##_##blocks##_##size##_##depth##_##in(const in *A, const in *B, out *C) {    \
    constexpr int outputs = blocks * size * size / LANES;                                \
    int lane = THREAD_X, first_k = lane / (size * blocks) * inputs % depth;              \
    Fragment<in, inputs> a, b;                                                           \
    Fragment<out, outputs * spread> c = {};                                              \
    for (int k = 0; k < inputs; k++) {                                                   \
      a.elements[k] = A[lane % (size * blocks) * depth + first_k + k];                   \
      b.elements[k] = B[lane % (size * blocks) * depth + first_k + k];                   \
    }                                                                                    \
    for (int e = 0; e < outputs; e++)                                                    \
      c.elements[e * spread] = C[(row) * size + lane % size];                            \
    auto d = __builtin_bit_cast(decltype(c), call);                                      \
    for (int e = 0; e < outputs; e++)                                                    \
      C[(row) * size + lane % size] = d.elements[e * spread];                            \
  }

#ifdef __GFX9__
#define LANES 64
#define MFMA(name) __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0)
#define ROW_OF_32 (e / 4 * 8 + lane / 32 * 4 + e % 4)
#define ROW_OF_16 (e / 4 * 16 + lane / 16 * 4 + e % 4)
PRODUCT(f32, 1, 32, 2, f32, 1, 1, ROW_OF_32, MFMA(f32_32x32x2f32))
PRODUCT(f32, 1, 16, 4, f32, 1, 1, ROW_OF_16, MFMA(f32_16x16x4f32))
PRODUCT(f32, 2, 32, 1, f32, 1, 1, ROW_OF_32, MFMA(f32_32x32x1f32))
PRODUCT(f32, 1, 16, 16, f16, 4, 1, ROW_OF_16, MFMA(f32_16x16x16f16))
PRODUCT(f32, 4, 16, 4, f16, 4, 1, ROW_OF_16, MFMA(f32_16x16x4f16))
PRODUCT(f32, 16, 4, 4, f16, 4, 1, lane / 4 * 4 + e, MFMA(f32_4x4x4f16))
#ifdef __gfx908__
PRODUCT(f32, 1, 32, 4, bf16, 2, 1, ROW_OF_32, MFMA(f32_32x32x4bf16))
#else
PRODUCT(f32, 1, 32, 8, bf16, 4, 1, ROW_OF_32, MFMA(f32_32x32x8bf16_1k))
PRODUCT(f64, 1, 16, 4, f64, 1, 1, e * 4 + lane / 16, MFMA(f64_16x16x4f64))
PRODUCT(f64, 4, 4, 4, f64, 1, 1, lane % 16 / 4 * 4 + lane / 16, MFMA(f64_4x4x4f64))
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
PRODUCT(i32, 1, 16, 16, i8, 4, 1, ROW_OF_16, MFMA(i32_16x16x16i8))
#else
PRODUCT(i32, 1, 32, 16, i8, 8, 1, ROW_OF_32, MFMA(i32_32x32x16_i8))
PRODUCT(f32, 1, 16, 32, fp8bf8, 8, 1, ROW_OF_16, MFMA(f32_16x16x32_fp8_bf8))
#endif
#ifdef __gfx950__
PRODUCT(f32, 1, 16, 32, f16, 8, 1, ROW_OF_16, MFMA(f32_16x16x32_f16))
#endif

#else
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w64) || \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12)
#define LANES 64
#define WMMA(name, suffix) __builtin_amdgcn_wmma_##name##_w64##suffix
#else
#define LANES 32
#define WMMA(name, suffix) __builtin_amdgcn_wmma_##name##_w32##suffix
#endif

#ifdef __GFX11__
#define ROW (e * (LANES / 16) + lane / 16)
PRODUCT(f32, 1, 16, 16, f16, 16, 1, ROW, WMMA(f32_16x16x16_f16, )(a, b, c))
PRODUCT(f32, 1, 16, 16, bf16, 16, 1, ROW, WMMA(f32_16x16x16_bf16, )(a, b, c))
PRODUCT(f16, 1, 16, 16, f16, 16, 2, ROW, WMMA(f16_16x16x16_f16, )(a, b, c, false))
PRODUCT(i32, 1, 16, 16, i8, 16, 1, ROW, WMMA(i32_16x16x16_iu8, )(true, a, true, b, c, false))
#else
#define ROW (lane / 16 % 2 * 8 + lane / 32 * 4 + e)
#define INPUTS (256 / LANES)
PRODUCT(f32, 1, 16, 16, f16, INPUTS, 1, ROW, WMMA(f32_16x16x16_f16, _gfx12)(a, b, c))
PRODUCT(f32, 1, 16, 16, bf16, INPUTS, 1, ROW, WMMA(f32_16x16x16_bf16, _gfx12)(a, b, c))
PRODUCT(f16, 1, 16, 16, f16, INPUTS, 1, ROW, WMMA(f16_16x16x16_f16, _gfx12)(a, b, c))
PRODUCT(i32, 1, 16, 16, i8, INPUTS, 1, ROW, WMMA(i32_16x16x16_iu8, _gfx12)(1, a, 1, b, c, 0))
PRODUCT(f32, 1, 16, 16, fp8bf8, INPUTS, 1, ROW, WMMA(f32_16x16x16_fp8_bf8, _gfx12)(a, b, c))
#endif
#endif
