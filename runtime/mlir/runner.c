/* The functions that MLIR programs call to print, compare, copy and time. They behave as those of
 * MLIR's two runner libraries do, to the byte. */

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Numbers */

/* A CPU may drop the sign of a NaN when it widens one, so the sign is read from the bits. */
static double from_f32_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return copysign(value, bits >> 31 ? -1 : 1);
}

static double from_f32(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return from_f32_bits(bits);
}

static double from_bf16(uint16_t bits) { return from_f32_bits((uint32_t)bits << 16); }

static double from_f16(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                : exponent == 0 ? ldexp(fraction, -24)
                                : ldexp(1024 + fraction, exponent - 25);
  return copysign(size, bits >> 15 ? -1 : 1);
}

void printI64(int64_t value) { printf("%" PRId64, value); }
void printU64(uint64_t value) { printf("%" PRIu64, value); }
void printF16(uint16_t bits) { printf("%g", from_f16(bits)); }
void printBF16(uint16_t bits) { printf("%g", from_bf16(bits)); }
void printF32(float value) { printf("%g", from_f32(value)); }
void printF64(double value) { printf("%g", value); }
void printString(const char *text) { fputs(text, stdout); }
void printOpen(void) { fputs("( ", stdout); }
void printClose(void) { fputs(" )", stdout); }
void printComma(void) { fputs(", ", stdout); }
void printNewline(void) { putchar('\n'); }
void printFlops(double flops) { fprintf(stderr, "%f GFLOPS\n", flops / 1e9); }

/* Time and memory */

int64_t _mlir_ciface_nanoTime(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

double rtclock(void) { return _mlir_ciface_nanoTime() / 1e9; }

void *mlirAlloc(uint64_t size) { return malloc(size); }
void *mlirAlignedAlloc(uint64_t alignment, uint64_t size) { return aligned_alloc(alignment, size); }
void mlirFree(void *memory) { free(memory); }
void mlirAlignedFree(void *memory) { free(memory); }

/* Elements */

enum kind { I8, I16, I32, I64, Ind, F16, BF16, F32, F64, C32, C64, Vector4x4xf32 };

static const int64_t SIZES[] = {
    [I8] = 1,  [I16] = 2, [I32] = 4, [I64] = 8, [Ind] = 8,  [F16] = 2,
    [BF16] = 2, [F32] = 4, [F64] = 8, [C32] = 8, [C64] = 16, [Vector4x4xf32] = 64,
};

static bool is_complex(enum kind kind) { return kind == C32 || kind == C64; }
static enum kind part_of(enum kind complex_kind) { return complex_kind == C32 ? F32 : F64; }

static double real_at(enum kind kind, const void *at) {
  switch (kind) {
  case F16: return from_f16(*(const uint16_t *)at);
  case BF16: return from_bf16(*(const uint16_t *)at);
  case F32: return from_f32_bits(*(const uint32_t *)at);
  default: return *(const double *)at;
  }
}

static void print_element(FILE *out, enum kind kind, const void *at) {
  const float *lanes = at;
  switch (kind) {
  case I8: fputc(*(const char *)at, out); break; /* C++ takes a byte for a character. */
  case I16: fprintf(out, "%d", *(const int16_t *)at); break;
  case I32: fprintf(out, "%" PRId32, *(const int32_t *)at); break;
  case I64: fprintf(out, "%" PRId64, *(const int64_t *)at); break;
  case Ind: fprintf(out, "%" PRIu64, *(const uint64_t *)at); break;
  case C32:
  case C64:
    fprintf(out, "(%g,%g)", real_at(part_of(kind), at),
            real_at(part_of(kind), (const char *)at + SIZES[kind] / 2));
    break;
  case Vector4x4xf32:
    for (int row = 0; row < 4; row++, lanes += 4)
      fprintf(out, "%s(%g, %g, %g, %g)", row == 0 ? "(" : row == 3 ? ",  " : ",   ",
              from_f32(lanes[0]), from_f32(lanes[1]), from_f32(lanes[2]), from_f32(lanes[3]));
    fputc(')', out);
    break;
  default: fprintf(out, "%g", real_at(kind, at));
  }
}

static bool is_close(enum kind kind, const char *actual, const char *expected) {
  if (is_complex(kind)) {
    enum kind part = part_of(kind);
    return real_at(part, actual) == real_at(part, expected) &&
           real_at(part, actual + SIZES[part]) == real_at(part, expected + SIZES[part]);
  }
  if (kind != F32 && kind != F64) return !memcmp(actual, expected, SIZES[kind]);
  double a = real_at(kind, actual), b = real_at(kind, expected);
  return isfinite(a) && isfinite(b) && fabs(a - b) <= (kind == F32 ? 1e-6f : 1e-12) * fabs(b);
}

/* Memrefs */

struct descriptor {
  char *allocated, *aligned;
  int64_t offset;
  int64_t extents[]; /* The sizes, and then the strides. */
};

struct memref {
  int64_t rank;
  const struct descriptor *is;
};

static int64_t size(struct memref m, int64_t dimension) { return m.is->extents[dimension]; }
static int64_t stride(struct memref m, int64_t dimension) { return size(m, m.rank + dimension); }

/* How many elements one step in the dimension before `first` passes over. */
static int64_t count_from(struct memref m, int64_t first) {
  int64_t count = 1;
  for (int64_t dimension = first; dimension < m.rank; dimension++) count *= size(m, dimension);
  return count;
}

/* How far from the aligned pointer the element lies that has this number in row-major order. */
static int64_t place_of(struct memref m, int64_t number) {
  int64_t place = m.is->offset;
  for (int64_t dimension = m.rank; dimension--; number /= size(m, dimension))
    place += number % size(m, dimension) * stride(m, dimension);
  return place;
}

static void print_geometry(FILE *out, struct memref m) {
  fprintf(out, "base@ = %#" PRIxPTR " rank = %" PRId64 " offset = %" PRId64,
          (uintptr_t)m.is->aligned, m.rank, m.is->offset);
  for (int list = 0; list < 2; list++) {
    fputs(list ? " strides = [" : " sizes = [", out);
    for (int64_t at = 0; at < m.rank; at++)
      fprintf(out, "%s%" PRId64, at ? ", " : "", list ? stride(m, at) : size(m, at));
    fputc(']', out);
  }
}

static void print_from(struct memref m, enum kind kind, int64_t dimension, int64_t place) {
  if (dimension == m.rank) {
    print_element(stdout, kind, m.is->aligned + place * SIZES[kind]);
    return;
  }
  putchar('[');
  for (int64_t index = 0; index < size(m, dimension); index++) {
    if (index) printf(", %s%*s", dimension + 1 < m.rank ? "\n" : "", (int)dimension + 1, "");
    print_from(m, kind, dimension + 1, place + index * stride(m, dimension));
  }
  putchar(']');
}

static void print_memref(const char *title, struct memref m, enum kind kind) {
  fputs(title, stdout);
  print_geometry(stdout, m);
  fputs(m.rank ? " data = \n" : " data = \n[", stdout);
  print_from(m, kind, 0, m.is->offset);
  puts(m.rank ? "" : "]");
  fflush(stdout);
}

static void print_shape(struct memref m) {
  fputs("Unranked Memref ", stdout);
  print_geometry(stdout, m);
  putchar('\n');
}

enum { MOST_DIFFERENCES_SHOWN = 10 };

/* The number of elements that differ, or -1 if the two do not have one geometry. */
static int64_t verify(struct memref actual, struct memref expected, enum kind kind) {
  if (actual.rank != expected.rank || actual.is->offset != expected.is->offset ||
      memcmp(actual.is->extents, expected.is->extents, 2 * actual.rank * sizeof(int64_t))) {
    print_geometry(stderr, actual);
    print_geometry(stderr, expected);
    return -1;
  }
  int64_t differences = 0, count = count_from(actual, 0);
  for (int64_t number = 0; number < count; number++) {
    int64_t place = place_of(actual, number), bytes = place * SIZES[kind];
    if (is_close(kind, actual.is->aligned + bytes, expected.is->aligned + bytes)) continue;
    if (++differences > MOST_DIFFERENCES_SHOWN) continue;
    print_element(stderr, kind, actual.is->aligned + bytes);
    fputs(" != ", stderr);
    print_element(stderr, kind, expected.is->aligned + bytes);
    fprintf(stderr, " offset = %" PRId64 "\n", place);
  }
  return differences;
}

void memrefCopy(int64_t bytes, const struct memref *source, const struct memref *target) {
  int64_t count = count_from(*source, 0), last = source->rank - 1;
  int64_t length = last < 0 ? 1 : size(*source, last);
  int64_t from_step = last < 0 ? 1 : stride(*source, last);
  int64_t to_step = last < 0 ? 1 : stride(*target, last);
  for (int64_t number = 0; number < count; number += length) {
    const char *from = source->is->aligned + place_of(*source, number) * bytes;
    char *to = target->is->aligned + place_of(*target, number) * bytes;
    if (from_step == 1 && to_step == 1)
      memmove(to, from, length * bytes);
    else
      for (int64_t index = 0; index < length; index++)
        memmove(to + index * to_step * bytes, from + index * from_step * bytes, bytes);
  }
}

#define UNRANKED(KIND)                                                                             \
  void printMemref##KIND(int64_t rank, const struct descriptor *is) {                              \
    print_memref("Unranked Memref ", (struct memref){rank, is}, KIND);                             \
  }                                                                                                \
  void _mlir_ciface_printMemref##KIND(const struct memref *m) {                                    \
    print_memref("Unranked Memref ", *m, KIND);                                                    \
  }                                                                                                \
  void _mlir_ciface_printMemrefShape##KIND(const struct memref *m) { print_shape(*m); }            \
  int64_t verifyMemRef##KIND(int64_t rank, const struct descriptor *actual,                        \
                             const struct descriptor *expected) {                                  \
    return verify((struct memref){rank, actual}, (struct memref){rank, expected}, KIND);           \
  }                                                                                                \
  int64_t _mlir_ciface_verifyMemRef##KIND(const struct memref *actual,                             \
                                          const struct memref *expected) {                         \
    return verify(*actual, *expected, KIND);                                                       \
  }

#define RANKED(NAME, RANK, KIND)                                                                   \
  void _mlir_ciface_printMemref##NAME(const struct descriptor *is) {                               \
    print_memref("Memref ", (struct memref){RANK, is}, KIND);                                      \
  }

#define FOR_KIND(KIND) UNRANKED(KIND) RANKED(1d##KIND, 1, KIND)

FOR_KIND(I8) FOR_KIND(I16) FOR_KIND(I32) FOR_KIND(I64) FOR_KIND(Ind)
FOR_KIND(F16) FOR_KIND(BF16) FOR_KIND(F32) FOR_KIND(F64) FOR_KIND(C32) FOR_KIND(C64)
RANKED(0dF32, 0, F32) RANKED(2dF32, 2, F32) RANKED(3dF32, 3, F32) RANKED(4dF32, 4, F32)
RANKED(Vector4x4xf32, 2, Vector4x4xf32)
