/* Loops that clang vectorises, and GCC's vector extensions. */
#include <stdio.h>
#define N 67
#define APART __attribute__((noinline))
typedef int i8 __attribute__((vector_size(32)));
typedef short s8 __attribute__((vector_size(16)));
typedef unsigned char c4 __attribute__((vector_size(4)));

unsigned char bytes[N], others[N];
short shorts[2 * N];
float floats[N];
double doubles[N];
int *places[N], numbers[N];
i8 table[2] = {{1, 2, 3, 4, 5, 6, 7, 8}, {-1, 0, 3}};

APART int distance(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += __builtin_abs(bytes[i] - others[i]);
  return sum;
}
APART void brighten(int n) {
  for (int i = 0; i < n; i++) bytes[i] = bytes[i] + others[i] > 255 ? 255 : bytes[i] + others[i];
}
APART void interleave(int n) {
  for (int i = 0; i < n; i++) shorts[2 * i] = bytes[i] * 3, shorts[2 * i + 1] = -others[i];
}
APART void convert(int n) {
  for (int i = 0; i < n; i++) doubles[i] = floats[i] > 9 ? floats[n - 1 - i] : shorts[i];
}
APART int any_above(int n, int limit) {
  int found = 0;
  for (int i = 0; i < n; i++) found = shorts[i] > limit ? 1 : found;
  return found;
}
APART void point(int n) {
  for (int i = 0; i < n; i++) places[i] = &numbers[i];
}
APART i8 blend(i8 a, i8 b) {
  i8 less = a < b;
  return (a & less) | (__builtin_shufflevector(a, b, 15, 0, 14, 1, 13, 2, 12, 3) / 3 & ~less);
}
APART c4 halve(s8 v, int at) { return (c4){v[at], v[at + 1], 200, v[0]} >> 1; }

int main(int count, char **words) {
  int n = N - count;
  for (int i = 0; i < N; i++) bytes[i] = i * 37, others[i] = i * i, floats[i] = i * 0.75f;
  printf("%d\n", distance(n));
  brighten(n), interleave(n), convert(n), point(n);
  printf("%d %d %d\n", any_above(n, 700), any_above(n, 800), (int)(places[40] - numbers));
  for (int i = 0; i < n; i += 5) printf("%d %d %g\n", bytes[i], shorts[i], doubles[i]);
  i8 mixed = blend(table[count] * 7, table[0]);
  c4 halves = halve(__builtin_convertvector(mixed, s8), count);
  for (int i = 0; i < 8; i++) printf("%d %d\n", mixed[i], halves[i % 4]);
}
