/* Switches, computed gotos, ladders of tests and tail calls. Each function is tried on every small
   number and on the edges of its type, and prints a hash of its results. */
#include <limits.h>
#include <stdio.h>

#define APART __attribute__((noinline))
typedef unsigned long word;
static word hash;
APART void mix(word value) { hash = (hash ^ value) * 1099511628211u + (hash >> 29); }

APART int digit(unsigned char c) { return (c >= '0') & (c <= '9'); }
APART int outside(int x) { return x < -3 || x > 40; }
APART int space(int c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
APART int either_case(int c) { return c == 'e' || c == 'E' ? 7 : c; }
APART int letter(int x) { char c = x; return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ? x : 0; }
APART int almost(int x) { return (x >= 30 && x <= 33) || (x >= 62 && x <= 65); }
APART int ladder(long x) {
  if (x == 3) mix(1); else if (x == -1) return 9; else if (x == 5 || x == 6) mix(x + 2);
  else if (x == 3) return 4; else if (x == 8) return -2; else if (x == 1) mix(hash);
  else if (x == 10) return 1; else if (x == 12) hash += 2;
  return 0;
}
APART int linear(int x) { switch (x) { case 2: return 10; case 3: return 7; case 4: return 4; } return x; }
APART long holes(signed char x) {
  switch (x) { case -128: return 1; case -120: return -300; case -119: return 77; case -110: return 5; }
  return -1;
}
APART int reals(unsigned x) {
  double d; float f;
  switch (x) {
  case 0: d = 1.5, f = -0.0f; break; case 1: d = -2, f = 3; break; case 3: d = 1e9, f = 4; break;
  default: d = 0, f = 1;
  }
  return d + __builtin_copysignf(2, f) + f;
}
APART int name(int x) {
  const char *text;
  switch (x) {
  case 1: text = "one"; break; case 2: text = "two"; break; case 3: text = 0; break;
  case 5: text = &"a five"[2]; break; default: text = "many";
  }
  return text ? text[0] + text[2] : -1;
}
APART int masks(int x) {
  switch (x) {
  case 100: case 103: case 140: case 163: mix(1); break;
  case 101: case 105: case 106: case 107: mix(hash + 2); return 3;
  }
  return 0;
}
APART int masked(unsigned x) {
  for (int n = 0; n < 2; n++, x >>= 1)
    switch (x & 7) {
    case 1: mix(x); break; case 2: hash++; case 3: hash *= 3; break; case 4: return 4;
    case 6: hash ^= 9; break; case 9: return 9;
    }
  return 0;
}
APART int sparse(long x) {
  switch (__builtin_expect(x, 17)) {
  case LONG_MIN: mix(3); break; case -2 ... 2: hash += x; break; case 17: return 17;
  case 200: hash--; break; case INT_MAX: return 1; case LONG_MAX: hash = ~hash;
  }
  return 0;
}
APART int arms(int x) {
  static int cells[4];
  if (x & 1) { cells[x & 3] += 2; mix(5); } else if (x & 2) { cells[x & 3] -= x / 4; mix(6); }
  else if (x & 4) return cells[1]; else mix(7);
  return cells[2];
}

APART long push(long x) {
  static long items[8], count;
  if (__builtin_expect(count == 8, 0)) mix(items[x & 7]), count = 0;
  items[count++] = x;
  if (__builtin_expect(x == 99, 0)) mix(count);
  return items[0] + x;
}

APART int number_kind(word bits) {
  enum { START, SIGN, WHOLE, FRACTION, BAD } state = START;
  int steps = 0;
  for (; bits && state != BAD; bits >>= 2, steps++) {
    int c = bits & 3;
    switch (state) {
    case START: if (c == 1) state = SIGN; else if (c) state = WHOLE; break;
    case SIGN: if (c == 2) state = WHOLE, steps += 5; else state = BAD; break;
    case WHOLE: if (c == 3) state = FRACTION; else if (!c) mix(steps); break;
    case FRACTION: if (c == 1) state = (hash & 1) + 1; else if (c == 3) state = BAD; break;
    default: break;
    }
  }
  return state * 100 + steps;
}

APART long interpret(word code) {
  static const void *const labels[] = {&&stop, &&add, &&triple, &&flip, &&add, &&halve, &&call, &&less};
  word x = 1;
#define NEXT goto *labels[(code >>= 3) & 7]
  NEXT;
add: x += 1; NEXT;
triple: x *= 3; NEXT;
flip: x ^= 5; if (x & 8) goto *labels[1]; NEXT;
halve: x >>= 1; NEXT;
call: mix(x); NEXT;
less: x -= 7; NEXT;
stop: return x;
}
APART long threaded(word code) {
  void *program[5], **pc = program, *labels[] = {&&up, &&down, &&twice};
  static const int distances[] = {0, 0};
  for (int n = 0; n < 4; n++) program[n] = labels[(code >> 2 * n) % 3];
  program[4] = &&stop + distances[code & 1];
  word x = code;
  goto **pc++;
up: x++; goto **pc++;
down: x -= 9; goto **pc++;
twice: x *= 2; goto **pc++;
stop: return x;
}

/* These go too deep for any stack. */
#ifdef __clang__
#define TAIL __attribute__((musttail))
enum { DEPTH = 1000000 };
#else
#define TAIL
enum { DEPTH = 0 };
#endif
struct big { word a, b, c; };
struct pair { word a, b; };
#define MANY word n, word a, word b, word c, word d, word e, word f, word g, word h, int i, word j
word pong(MANY);
word (*volatile by_pointer)(MANY) = pong;
APART word ping(MANY) { if (!n) return a + 3 * h + 5 * i + 7 * j; TAIL return by_pointer(n - 1, b, a, c, d, e, f, g, j, i, h); }
APART word pong(MANY) { TAIL return ping(n, a, b, c, d, e, f, g, h, i, j); }
static struct pair odd(int n, word a);
static struct pair even(int n, word a) { if (!n) return (struct pair){a, 2}; TAIL return odd(n - 1, a); }
APART static struct pair odd(int n, word a) { TAIL return even(n - 1, a); }
/* Inlined at a tail call, this one's call stays a jump. Anywhere else it is a plain call. */
word count_down(word n, word sum);
static inline __attribute__((always_inline)) word step(word n, word sum) { TAIL return count_down(n - 1, sum ^ 1); }
APART word count_down(word n, word sum) { if (!n) return sum; TAIL return step(n, sum); }
APART struct big swap(int n, struct big x, struct big y) {
  struct big (*volatile again)(int, struct big, struct big) = swap;
  if (!n) return x;
#ifdef __x86_64__
  TAIL
#endif
  return again(n - 1, y, x);
}
APART int read_through(int *p) { mix(0); return *p; }
APART int escapes(int x) { int local = x; if (x & 1) return linear(x); return read_through(&local); }
APART word fewer(MANY) { return a & 1 ? ping(0, j, h, g, f, e, d, c, b, i, a) : n; }
APART word more(word x) { return fewer(x, x, 2, 3, 4, 5, 6, 7, 8, 9, x + 1); }

static const long edges[] = {LONG_MIN, LONG_MAX, INT_MIN, INT_MAX, 1L << 32, (1L << 32) + 3, 07654321234567};
APART word apply(long (*f)(word), word x) { return f(x); }
APART long interpret_some(word x) { return apply(interpret, x * 0x9E3779B97F4A7C15u); }

#define EACH(X) X(digit) X(outside) X(space) X(either_case) X(ladder) X(linear) X(holes) X(reals) \
  X(name) X(masks) X(masked) X(sparse) X(arms) X(number_kind) X(interpret_some) X(threaded) \
  X(letter) X(almost) X(escapes) X(more) X(push)
#define WRAPPER(f) static long try_##f(long x) { return f(x); }
#define ROW(f) {#f, try_##f},
EACH(WRAPPER)
struct { const char *name; long (*run)(long); } tried[] = {EACH(ROW){0}};

int main(void) {
  for (int at = 0; tried[at].name; at++) {
    for (long x = -300; x < 1107; x++) mix(tried[at].run(x < 1100 ? x : edges[x - 1100]));
    printf("%s %lx\n", tried[at].name, hash);
  }
  printf("%lu\n", step(DEPTH + 3, 4) + 1);
  struct big x = {1, 2, 3}, y = {4, 5, 6};
  printf("%lu %lu %lu\n", ping(DEPTH + 3, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10), even(DEPTH + 2, 5).a, swap(3, x, y).c);
}
