/* Vectors of each size, in each place that a C ABI has for them. */
#define VECTOR(name, lane, size) typedef lane name __attribute__((vector_size(size)))
VECTOR(c4, signed char, 4);
VECTOR(s4, short, 8);
VECTOR(f2, float, 8);
VECTOR(c16, unsigned char, 16);
VECTOR(i4, int, 16);
VECTOR(f4, float, 16);
VECTOR(d2, double, 16);
VECTOR(f8, float, 32);
VECTOR(l8, long, 64);
typedef struct { f4 a, b; } pair;
typedef struct { f2 a; float b; } mixed;

/* Each compiler defines these under a name of its own, and calls the other's. */
#define FUNCTIONS(P)                                                         \
  int P##small(c4 a, s4 b, f2 c);                                            \
  s4 P##shorts(s4 a, int k);                                                 \
  c16 P##bytes(c16 a, d2 b);                                                 \
  f4 P##many(int k, f4 a, f4 b, f4 c, f4 d, f4 e, f4 f, f4 g, double x, f4 h, float y, i4 i); \
  long P##wide(int k, f8 a, long j, l8 b);                                   \
  pair P##pairs(pair p, f4 v);                                               \
  mixed P##mix(mixed m);                                                     \
  int P##variadic(int count, ...);
FUNCTIONS(ours_)
FUNCTIONS(theirs_)
