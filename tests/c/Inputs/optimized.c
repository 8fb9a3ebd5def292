/* Plain C from which clang's optimiser makes tables of distances, and ops on <2 x float>. */
#include <stdio.h>
#define APART __attribute__((noinline))
typedef struct { float x, y; } point;

APART const char *name(int day) {
  switch (day) {
  case 0: return "Monday";
  case 1: return "Tuesday";
  case 2: return "Wednesday";
  case 3: return "Thursday";
  }
  return "later";
}

APART point sum(point a, point b) { return (point){a.x + b.x, a.y + b.y}; }
APART point turned(point a) { return (point){-a.y, a.x}; }
APART point opposite(point a) { return (point){-a.x, -a.y}; }
APART point doubled(point a) { return (point){2 * a.x, 2 * a.y}; }

APART int jump(int where) {
  static const int distances[] = {&&first - &&first, &&second - &&first};
  goto *(&&first + distances[where]);
first: return 10;
second: return 20;
}

int main(void) {
  point p = {1, 2};
  for (int day = 0; day < 5; day++) {
    p = doubled(opposite(sum(turned(p), (point){0.5, -3})));
    printf("%s %g %g %d\n", name(day), p.x, p.y, jump(day % 2));
  }
}
