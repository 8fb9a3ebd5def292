// Kernels of the kinds that people write. test_interpreter.py has what each is to compute.
#include "device.h"

KERNEL saxpy(float a, const float *x, float *y, long n) {
  for (long i = GLOBAL_X; i < n; i += GRID_SIZE) y[i] += a * x[i];
}

KERNEL reduce(const float *x, float *total) {
  extern SHARED float partial[];
  partial[THREAD_X] = x[GLOBAL_X];
  for (u32 step = GROUP_SIZE / 2; step; step /= 2) {
    sync_threads();
    if (THREAD_X < step) partial[THREAD_X] += partial[THREAD_X + step];
  }
  if (THREAD_X == 0) ATOMIC(fetch_add, total, partial[0]);
}

KERNEL histogram(const u8 *bytes, u32 *bins, int n) {
  SHARED u32 local[64];
  if (THREAD_X < 64) local[THREAD_X] = 0;
  sync_threads();
  for (int i = GLOBAL_X; i < n; i += GRID_SIZE) ATOMIC(fetch_add, &local[bytes[i] / 4], 1u);
  sync_threads();
  if (THREAD_X < 64) ATOMIC(fetch_add, &bins[THREAD_X], local[THREAD_X]);
}

KERNEL transpose(const short *in, short *out, int rows, int columns) {
  SHARED short tile[8][17];
  tile[THREAD_Y][THREAD_X] = in[(GROUP_Y * 8 + THREAD_Y) * columns + GROUP_X * 16 + THREAD_X];
  sync_threads();
  int flat = THREAD_Y * 16 + THREAD_X, row = flat % 8, column = flat / 8;
  out[(GROUP_X * 16 + column) * rows + GROUP_Y * 8 + row] = tile[row][column];
}

DEVICE inline float sum_of_32(float value) {
  for (int step = 16; step; step /= 2) value += shuffle(value, lane_id() ^ step);
  return value;
}

template <class T> DEVICE inline void normalize(const T *x, T *y, int n, float epsilon) {
  int row = GLOBAL_X / 32 * n, first = THREAD_X % 32;
  float sum = 0, squares = 0;
  for (int i = first; i < n; i += 32) sum += (float)x[row + i];
  float mean = sum_of_32(sum) / n;
  for (int i = first; i < n; i += 32) squares += (x[row + i] - mean) * (x[row + i] - mean);
  float scale = 1 / __builtin_sqrtf(sum_of_32(squares) / n + epsilon);
  for (int i = first; i < n; i += 32) y[row + i] = (T)((x[row + i] - mean) * scale);
}

KERNEL layer_norm(const half *x, half *y, int n, float epsilon) { normalize(x, y, n, epsilon); }

KERNEL layer_norm_bf16(const __bf16 *x, __bf16 *y, int n, float epsilon) {
  normalize(x, y, n, epsilon);
}

DEVICE __attribute__((constant)) double weights[3] = {0.25, 0.5, 0.25};

KERNEL stencil(const double *in, double *out, int width, int height, int depth) {
  int x = THREAD_X, y = GROUP_Y * 2 + THREAD_Y, z = GROUP_Z * 2 + THREAD_Z;
  if (x == 0 || x >= width - 1 || y >= height || z >= depth) return;
  long at = ((long)z * height + y) * width + x;
  double sum = 0;
#pragma nounroll
  for (int i = 0; i < 3; i++) sum += weights[i] * in[at + i - 1];
  out[at] = sum;
}

KERNEL half_gemm(const VECTOR(half, 2) *a, const VECTOR(half, 2) *b, VECTOR(half, 2) *c, int n) {
  VECTOR(half, 2) sum = 0;
  for (int k = 0; k < n / 2; k++) {
    VECTOR(half, 2) pair = a[THREAD_Y * n / 2 + k];
    sum += pair.xx * b[k * n + THREAD_X] + pair.yy * b[k * n + n / 2 + THREAD_X];
  }
  c[THREAD_Y * n / 2 + THREAD_X] = sum;
}

KERNEL gravity(const VECTOR(double, 2) *bodies, double *pull, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    VECTOR(double, 2) apart = bodies[i] - bodies[THREAD_X];
    if (i != THREAD_X) sum += apart.x / __builtin_sqrt(apart.x * apart.x + apart.y * apart.y);
  }
  pull[THREAD_X] = sum;
}

KERNEL gelu(const VECTOR(float, 4) *x, VECTOR(float, 4) *y) {
  VECTOR(float, 4) v = x[THREAD_X], inner = 1.5957691f * (v + 0.044715f * v * v * v);
  for (int i = 0; i < 4; i++) v[i] /= 1 + __builtin_expf(-inner[i]);
  y[THREAD_X] = v;
}

KERNEL quantize(const float *x, signed char *y, float scale) {
  for (int i = THREAD_X * 4; i < THREAD_X * 4 + 4; i++)
    y[i] = (int)__builtin_fminf(__builtin_fmaxf(__builtin_rintf(x[i] * scale), -128), 127);
}

KERNEL compact(const int *x, int *kept, int *count, long *largest) {
  int value = x[GLOBAL_X];
  if (value > 0) kept[ATOMIC(fetch_add, count, 1)] = value;
  ATOMIC(fetch_max, largest, (long)value << 20);
}

KERNEL vote(const int *x, int *below) {
  u64 positive = __builtin_amdgcn_ballot_w64(x[THREAD_X] > 0) >> (lane_id() & 32);
  below[THREAD_X] = __builtin_popcountl(positive & ((1ul << THREAD_X % 32) - 1));
}

KERNEL prefix_sum(int *x) {
  int sum = x[THREAD_X];
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x111, 15, 15, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x112, 15, 15, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x114, 15, 15, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x118, 15, 15, false);
  int of_first_row = __builtin_amdgcn_ds_swizzle(sum, 15 << 5);
  x[THREAD_X] = THREAD_X & 16 ? sum + of_first_row : sum;
}

// The array is indexed by a variable, so it lives in scratch.
KERNEL sort_rows(int *x, int n) {
  int row[80];
  for (int i = 0; i < n; i++) {
    int value = x[THREAD_X * n + i], at = i;
    for (; at > 0 && row[at - 1] > value; at--) row[at] = row[at - 1];
    row[at] = value;
  }
  for (int i = 0; i < n; i++) x[THREAD_X * n + i] = row[i];
}

// These arrays stay in registers.
KERNEL pick(const VECTOR(float, 16) *rows, const int *places, float *out, int place) {
  VECTOR(float, 16) row = rows[THREAD_X];
  row[place] = -1;
  out[THREAD_X] = row[places[THREAD_X]] + row[place + 1];
}

DEVICE __attribute__((noinline)) int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

DEVICE __attribute__((noinline)) void add_thread(int *anywhere) { *anywhere += THREAD_X; }

DEVICE __attribute__((noinline)) int weigh(VECTOR(int, 32) some, int more, int last) {
  return fibonacci(some[31] + more - last);
}

KERNEL calls(int *x) {
  SHARED int in_lds[64];
  int in_scratch = in_lds[THREAD_X] = weigh(x[THREAD_X], 3, 2);
  add_thread(&in_scratch);
  add_thread(&in_lds[THREAD_X]);
  add_thread(&x[THREAD_X]);
  x[THREAD_X] += in_scratch + in_lds[THREAD_X];
}

KERNEL buffers(int *in, int *out, int n) {
#ifdef __GFX9__
  const int format = 0x00020000;
#else
  const int format = 0x31004000;
#endif
  auto source = __builtin_amdgcn_make_buffer_rsrc(in, 0, n * 4, format);
  auto target = __builtin_amdgcn_make_buffer_rsrc(out, 0, (n + 2) * 4, format);
  int value = __builtin_amdgcn_raw_buffer_load_b32(source, THREAD_X * 4, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b32(value + 1, target, THREAD_X * 4, 0, 0);
}

struct Line { char sign; double slope; short offset; };

KERNEL by_value(char tag, Line line, half step, double *out) {
  out[THREAD_X] = line.sign * (line.slope * THREAD_X + line.offset) + tag + (double)step;
}

template <class T> DEVICE inline void update(const T *values, T *cells, T *seen) {
  T value = values[THREAD_X], *mine = seen + THREAD_X * 6;
  mine[0] = ATOMIC(fetch_add, cells, value);
  mine[1] = ATOMIC(fetch_min, cells + 1, value);
  mine[2] = ATOMIC(fetch_max, cells + 2, value);
  mine[3] = ATOMIC(exchange, cells + 3, value);
  if constexpr (__is_integral(T)) {
    mine[4] = ATOMIC(fetch_xor, cells + 4, value);
    mine[5] = ATOMIC(fetch_or, cells + 5, value);
  }
}

#define ATOMICS(name, T)                                           \
  KERNEL atomics_##name(const T *values, T *cells, T *seen) {      \
    SHARED T in_lds[6];                                            \
    if (THREAD_X < 6) in_lds[THREAD_X] = cells[THREAD_X];          \
    sync_threads();                                                \
    update(values, cells, seen);                                   \
    update(values, in_lds, seen + 6 * GROUP_SIZE);                 \
  }

ATOMICS(int32, int)
ATOMICS(uint64, u64)
ATOMICS(float32, float)
ATOMICS(float64, double)

KERNEL dot_products(const VECTOR(half, 2) *halves, const int *bytes, float *out, u32 large) {
  auto a = halves[THREAD_X], b = halves[8 + THREAD_X];
  int x = bytes[THREAD_X], y = bytes[8 + THREAD_X], sum = 3ul * large * (3ul * large) >> 40;
#if __has_builtin(__builtin_amdgcn_sudot4)
  sum = __builtin_amdgcn_sudot4(true, x, true, y, sum, false);
#elif __has_builtin(__builtin_amdgcn_sdot4)
  sum = __builtin_amdgcn_sdot4(x, y, sum, false);
#else
  for (int at = 0; at < 32; at += 8) sum += (signed char)(x >> at) * (signed char)(y >> at);
#endif
#if __has_builtin(__builtin_amdgcn_fdot2)
  out[THREAD_X] = __builtin_amdgcn_fdot2(a, b, sum, false);
#else
  out[THREAD_X] = (float)a.x * b.x + (float)a.y * b.y + sum;
#endif
}

// No GPU has this atomic, so llc makes a loop of compare-and-swap.
KERNEL largest_half(const half *x, half *largest) {
  SHARED half in_lds;
  if (THREAD_X == 0) in_lds = 0;
  sync_threads();
  if (THREAD_X % 16 == 0) ATOMIC(fetch_max, &in_lds, x[THREAD_X / 16]);
  sync_threads();
  *largest = in_lds;
}

// The first wave waits for the last.
KERNEL handshake(int *flag) {
  if (THREAD_X == GROUP_SIZE - 1) ATOMIC(store, flag, 1);
  if (THREAD_X == 0) {
    while (!ATOMIC(load, flag)) continue;
    flag[1] = 2;
  }
}

KERNEL exchanges(const int *x, int *out) {
  int value = x[THREAD_X], *mine = out + THREAD_X * 10;
  mine[0] = __builtin_amdgcn_update_dpp(-1, value, 0b00011011, 15, 15, false);
  mine[1] = __builtin_amdgcn_update_dpp(-1, value, 0x103, 15, 15, false);
  mine[2] = __builtin_amdgcn_update_dpp(-1, value, 0x125, 15, 0b0101, false);
  mine[3] = __builtin_amdgcn_update_dpp(-1, value, 0x140, 0b0010, 15, false);
  mine[4] = __builtin_amdgcn_ds_swizzle(value, 0x041f);
  mine[5] = __builtin_amdgcn_ds_permute((THREAD_X + 1) % 32 * 4, value);
  mine[6] = __builtin_amdgcn_readlane(value, 7) - __builtin_amdgcn_readfirstlane(value);
#ifdef __GFX9__
  mine[7] = __builtin_amdgcn_ds_swizzle(value, 0x401f);
  mine[8] = __builtin_amdgcn_update_dpp(-1, value, 0x141, 15, 15, false);
#else
  mine[7] = __builtin_amdgcn_permlanex16(-1, value, 0x76543210, 0xfedcba98, false, false);
  mine[8] = __builtin_amdgcn_mov_dpp8(value, 001234567);
#endif
  if (THREAD_X % 2) mine[9] = shuffle(value, THREAD_X ^ 2) + shuffle(value, THREAD_X ^ 1);
}
