/* Each function depends on some fact about another, which its part cannot see. */
int printf(const char *, ...);
#define APART __attribute__((noinline))

static int counter, only_written, cells[4];
static int *leaked;
static const char *const words[] = {"one", "two"};

APART static void bump(void) { counter += 2; }
APART static void set_cell(int i, int value) { cells[i & 3] = value; }
APART static int halved_cell(int i) { return cells[i & 3] / 2; }
APART static void keep(int *p) { leaked = p; }
APART static void poke(void) { *leaked += 5; }
APART static void fill(int *p, int n) { *p = n; }
APART static int peek(const int *p) { return *p / 4; }

APART static int sometimes_same(int *a, int *b) { *a = 1, *b = 2; return *a; }
APART static int never_same(int *a, int *b) { *a = 3, *b = 4; return *a; }
APART static int may_be_counter(int *p) { *p = 7; bump(); return *p; }

APART int slots(int n) {
  int kept = n, filled = 1, x, y;
  keep(&kept);
  kept = 2;
  poke();
  fill(&filled, -n);
  only_written = n;
  return kept + filled / 2 + peek(&filled) + sometimes_same(&x, &x) * 10 +
         sometimes_same(&x, &y) * 100 + never_same(&x, &y) * 1000;
}

APART int first_table(int i) { int t[] = {3, 1, 4, 1, 5, 9, 2, 6}; t[2] = 8; return t[i & 7]; }
APART int second_table(int i) { int t[] = {2, 7, 1, 8, 2, 8, 1, 8}; t[2] = 5; return t[i & 7]; }
APART double first_constant(double x) { return x * 1.2345; }
APART double second_constant(double x) { return x + 1.2345; }
APART const char *word(void) { return words[1]; }

/* The back end brings in calls of this. */
static int remainders;
APART double fmod(double x, double y) { return ++remainders + x + y; }
APART double rest(double x) { return __builtin_elementwise_trunc(x) + __builtin_fmod(x, 2); }

APART int aliased(int n) { return n + 1; }
int alias(int) __attribute__((alias("aliased")));

APART static int dies_late(void) { return printf("never"); }
APART int kills(int n) { return (n & 7) + 1 > 9 ? dies_late() : n; }

/* Each becomes a new table, and then only that names the strings. */
APART const char *colour(int n) {
  switch (n) { case 0: return "red"; case 1: return "green"; case 2: return "blue"; }
  return "";
}
APART const char *shape(int n) {
  switch (n) { case 0: return "dot"; case 1: return "line"; case 2: return "ring"; }
  return "";
}

int main(int n, char **arguments) {
  set_cell(n, -7);
  counter = n;
  bump();
  printf("%d %d\n", counter, halved_cell(n));
  printf("%d %d\n", slots(n + 8), may_be_counter(&counter));
  printf("%d %d %s\n", first_table(n + 1), second_table(n + 1), word());
  printf("%g %g %d %d\n", first_constant(n), second_constant(n), alias(n), kills(n));
  printf("%s %s\n", colour(n), shape(n + 1));
  return 0;
}
