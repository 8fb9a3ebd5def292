// Many expressions of each type. The same code is built for the host, which says what they give.
// `per_lane_T` makes vector instructions of them, and `uniform_T` scalar ones where there are any.
#include "device.h"

#ifdef __AMDGPU__
#define INLINE DEVICE inline __attribute__((always_inline))
#else
#define INLINE inline
#endif

constexpr int RESULTS = 64;

template <class T> INLINE void integers(T a, T b, T c, T *out) {
  constexpr int bits = 8 * sizeof(T);
  constexpr bool is_signed = T(-1) < 0;
  using U = __make_unsigned(T);
  T divisor = b == 0 || b == T(-1) ? 3 : b;
  int n = b & bits - 1;
  *out++ = a + b, *out++ = a - b, *out++ = a * b, *out++ = a * b + c, *out++ = a + b + c;
  *out++ = a / divisor, *out++ = a % divisor, *out++ = a / 7, *out++ = a % 10;
  *out++ = a << n, *out++ = a >> n, *out++ = (a << 3) + c, *out++ = (a + b) << 2;
  *out++ = a & b | c, *out++ = a ^ b ^ c, *out++ = a & b | ~a & c, *out++ = ~(a ^ b);
  *out++ = a | b | c, *out++ = a & ~b, *out++ = (a ^ b) + c, *out++ = a << 5 | b;
  *out++ = a >> 2 & 31, *out++ = T(a << 2) >> 5, *out++ = (signed char)a + (short)b;
  *out++ = a & 0xff | b & 0xff00 | (c >> 8 & 0xff) << 16, *out++ = (a >> 8 & 0xff) * (b & 0xffff);
  *out++ = a < b ? c : a, *out++ = (a >= c) + (a == b) - (b <= 5), *out++ = a >> 3 & 1 ? b : c;
  T low = __builtin_elementwise_min(a, b), high = __builtin_elementwise_max(a, b);
  *out++ = low, *out++ = __builtin_elementwise_max(high, c);
  *out++ = __builtin_elementwise_max(low, __builtin_elementwise_min(high, c));
  *out++ = __builtin_elementwise_add_sat(a, b), *out++ = __builtin_elementwise_sub_sat(a, b);
  *out++ = a < 0 ? -a : a, *out++ = high - low, *out++ = U(a) << n | U(a) >> (-n & bits - 1);
  *out++ = __builtin_popcountg(U(a)), *out++ = __builtin_clzg(U(a), bits);
  *out++ = __builtin_ctzg(U(a), bits), *out++ = __builtin_elementwise_bitreverse(a);
  *out++ = __builtin_bswap32(a), *out++ = a | T(1) << n, *out++ = a & (T(1) << n) - 1;
  *out++ = is_signed ? (__int128)a * b >> bits : (unsigned __int128)a * b >> bits;
  T ignored;
  *out++ = __builtin_add_overflow(a, b, &ignored) + 2 * __builtin_mul_overflow(a, c, &ignored);
  *out++ = __builtin_bit_cast(int, (float)a), *out++ = __builtin_bit_cast(long, (double)a) >> 29;
  *out++ = __builtin_bit_cast(short, (half)(float)b), *out++ = __builtin_bit_cast(long, (double)c);
}

template <class T> INLINE void floats(T a, T b, T c, T *out) {
  *out++ = a + b, *out++ = a - b, *out++ = a * b, *out++ = a / b, *out++ = T(1) / c;
  *out++ = a * b + c, *out++ = -a * __builtin_elementwise_abs(b), *out++ = a * T(2) - T(0.5);
  *out++ = __builtin_elementwise_fma(a, b, c), *out++ = __builtin_elementwise_fma(a, b, -(a * b));
  *out++ = __builtin_elementwise_fma(a, T(3.25), c), *out++ = __builtin_elementwise_fma(a, b, T(7));
  *out++ = __builtin_elementwise_sqrt(a), *out++ = __builtin_elementwise_copysign(a, b);
  *out++ = __builtin_elementwise_floor(a), *out++ = __builtin_elementwise_ceil(a);
  *out++ = __builtin_elementwise_trunc(a), *out++ = __builtin_elementwise_roundeven(a);
  *out++ = __builtin_elementwise_round(a);
  // Adding zero hides which zero is the smaller, which C leaves open.
  *out++ = __builtin_elementwise_min(a, b) + T(0);
  *out++ = __builtin_elementwise_max(__builtin_elementwise_max(a, b), c) + T(0);
  *out++ = __builtin_elementwise_min(__builtin_elementwise_max(a * b, T(0)), T(1)) + T(0);
  *out++ = __builtin_elementwise_minimum(a, b), *out++ = __builtin_elementwise_maximum(a, c);
  *out++ = a < b ? c : -a, *out++ = (a >= b) + 2 * (a != c) + 4 * !(a > c) + 8 * (b == c);
  *out++ = __builtin_isnan(a) + 2 * __builtin_isinf(b) + 4 * __builtin_isnormal(c);
  *out++ = (float)a, *out++ = (half)a, *out++ = (float)a * (float)b + 1, *out++ = (double)a * 3;
  *out++ = __builtin_fmaf((half)a, (half)b, c);
  bool is_small = __builtin_elementwise_abs(a) < T(30000);
  *out++ = is_small ? (int)a : 0, *out++ = is_small ? (short)a : 0;
  *out++ = is_small && a > 0 ? (u32)a : 0;
  *out++ = __builtin_elementwise_abs((double)a) < 1e18 ? (double)(long)a : 0;
  int exponent = 0;
  *out++ = __builtin_frexp(is_small ? a : 1, &exponent), *out++ = exponent;
  *out++ = __builtin_ldexpf(b, exponent), *out++ = __builtin_ldexp(c, -exponent);
}

template <class T> INLINE void pairs(T x, T y, T z, T *results) {
  using V = VECTOR(T, 2);
  V a = {x, y}, b = {y, z}, c = {z, x}, *out = (V *)results;
  *out++ = a + b, *out++ = a - b.yx, *out++ = a * c, *out++ = -a * b.xx + c, *out++ = a.yy + T(1);
  *out++ = a * V{T(2), T(3)}, *out++ = a < b ? c : a;
  *out++ = __builtin_elementwise_max(a, c) + T(0), *out++ = __builtin_elementwise_min(a, b) + T(0);
  if constexpr (__is_integral(T)) {
    *out++ = a << (b & 7), *out++ = a >> (c & 7), *out++ = __builtin_elementwise_add_sat(a, b);
  } else {
    *out++ = __builtin_elementwise_fma(a, -b, c.yx), *out++ = __builtin_elementwise_abs(a) * b;
  }
}

#ifdef __AMDGPU__
#define ENTRIES(name, T, body)                                                          \
  KERNEL per_lane_##name(const T *in, T *out, int count) {                              \
    int i = GLOBAL_X;                                                                   \
    if (i < count) body<T>(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + i * RESULTS); \
  }                                                                                     \
  KERNEL uniform_##name(const T *__restrict in, T *out, int count) {                    \
    int i = GROUP_X;                                                                    \
    body<T>(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + i * RESULTS);                \
  }
#else
#define ENTRIES(name, T, body)                                                          \
  extern "C" void on_host_##name(const T *in, T *out, int count) {                      \
    for (int i = 0; i < count; i++)                                                     \
      body<T>(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + i * RESULTS);              \
  }
#endif

ENTRIES(int32, int, integers)
ENTRIES(uint32, u32, integers)
ENTRIES(float32, float, floats)
ENTRIES(float16_pairs, half, pairs)
#ifdef ALL_TYPES
ENTRIES(int8, signed char, integers)
ENTRIES(int16, short, integers)
ENTRIES(uint16, u16, integers)
ENTRIES(int64, long, integers)
ENTRIES(uint64, u64, integers)
ENTRIES(float16, half, floats)
ENTRIES(float64, double, floats)
ENTRIES(int16_pairs, short, pairs)
ENTRIES(uint16_pairs, u16, pairs)
ENTRIES(float32_pairs, float, pairs)
#endif
