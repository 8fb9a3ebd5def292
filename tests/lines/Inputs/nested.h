int leaf(int x);

static inline __attribute__((always_inline)) int inner(int x) {
  int got = leaf(x * 3); // inner
  return got ^ 5;
}
