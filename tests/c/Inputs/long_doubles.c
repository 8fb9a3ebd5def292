// Compiled twice, as SIDE(f) = ours_f and theirs_f. Each side calls the other.
#include <complex.h>
#include <stdio.h>

typedef long double L;
typedef long double complex C;
typedef struct { L a; } One;
typedef struct { L a[2]; struct { L b; } c; } Three;
typedef struct { L a, b, c, d; } Four;
typedef struct { L a; int b; } Mixed;

#define DECLARE(S) One S(one)(One); Three S(three)(int, Three); Mixed S(mixed)(Mixed); \
  Four S(crowded)(double, Four, Four, L); C S(product)(C, C); void S(show)(void);
#define OURS(f) ours_##f
#define THEIRS(f) theirs_##f
DECLARE(OURS) DECLARE(THEIRS)

One SIDE(one)(One x) { return (One){x.a / 3}; }
Three SIDE(three)(int n, Three x) { return (Three){{x.c.b, x.a[0] * n}, {x.a[1]}}; }
Mixed SIDE(mixed)(Mixed x) { return (Mixed){x.a + x.b, -x.b}; }
Four SIDE(crowded)(double d, Four x, Four y, L z) { return (Four){x.d + d, y.a, y.d - x.a, z}; }
C SIDE(product)(C x, C y) { return x * y + x / y; }

void SIDE(show)(void) {
  Three t = OTHER(three)(5, (Three){{1.5, 2.5}, {3.5}});
  Mixed m = OTHER(mixed)((Mixed){0.25, 2});
  Four f = OTHER(crowded)(0.5, (Four){1, 2, 3, 4}, (Four){10, 20, 30, 40}, 7);
  for (int i = 0; i < 9; i++) OTHER(product)(1, 1); // An unused result must leave the x87 too.
  C p = OTHER(product)(1 + 2 * I, 3 + 4 * I), root = csqrtl(p);
  printf("%.19Lg %Lg %Lg %Lg %Lg %d ", OTHER(one)((One){1}).a, t.a[0], t.a[1], t.c.b, m.a, m.b);
  printf("%Lg %Lg %Lg %Lg %Lg %Lg %Lg\n", f.a, f.b, f.c, f.d, creall(p), cimagl(p), cimagl(root));
}
