// The language's own forms, without the cost of the library's headers.
extern "C" int printf(const char *, ...);
extern "C" void *memset(void *, int, unsigned long);
#define ALONE __attribute__((noinline))

struct Noisy {
  int id;
  Noisy(int id);
  ~Noisy();
};
Noisy::Noisy(int id) : id(id) { printf("+%d ", id); }
Noisy::~Noisy() { printf("-%d ", id); }
Noisy global(100);
extern const int once_set = printf("start ");

struct Base { virtual ~Base() {} virtual int code() const { return 1; } };
struct Other { long padding = 5; virtual int other() const { return 2; } };
struct Derived : Other, Base { int code() const override { return 3 + padding; } };
namespace { struct Local { int x; }; }

volatile int zero;
int progress;

ALONE int raise(int kind) {
  switch (kind + zero) {
  case 1: throw 7;
  case 2: throw 2.5;
  case 3: throw Derived();
  case 4: throw Local{9};
  case 5: throw "text";
  }
  return kind;
}

static int inner(int kind) {
  Noisy guard(kind);
  try {
    return raise(kind) + 1;
  } catch (double number) {
    printf("double %g ", number);
    throw;
  }
}

int classify(int kind) {
  try {
    Noisy guard(10);
    return inner(kind) + inner(0);
  } catch (int number) {
    return number;
  } catch (const Base &base) {
    return base.code();
  } catch (Local local) {
    try { raise(1); } catch (int again) { return local.x + again; }
  } catch (...) {
    return -1;
  }
  return -2;
}

// A throw must see the stores before it, and none after it.
static void store_and_raise(int *place, int kind) { *place = 1; raise(kind); *place = 2; }
ALONE static int only_throws(int x) { if (x) throw x; return 0; }

ALONE static void count_up(int *place) { for (int i = 0; i < 50; i++) *place += i, raise(i == 7); }

void stores() {
  int counted = 0;
  try { count_up(&counted); } catch (int) { printf("counted %d ", counted); }
  int local = 0;
  try { store_and_raise(&local, 1); } catch (int) { printf("local %d ", local); }
  try { for (int i = 0; i < 9; i++) progress += i, raise(i == 5); } catch (int) {}
  try { only_throws(1 + zero); progress = 0; } catch (int) {}
  printf("progress %d\n", progress);
}

// Values live in preserved registers across the frames that a throw removes.
ALONE double crowded(int kind, double x) {
  double a = x, b = x * 2, c = x * 3;
  long d = kind, e = kind * 3;
  for (int i = 0; i < 4; i++) a += raise(0) + b, b *= c + d, c -= e, d += e, e ^= i;
  return raise(kind) + a + b + c + d + e;
}

void registers() {
  double sum = 0, product = 1;
  long count = 0;
  for (int i = 0; i < 8; i++) {
    try { count += 3; sum += crowded(i, product); count += 100; } catch (...) { product *= 1.5; }
    sum += product;
  }
  printf("%g %g %ld\n", sum, product, count);
}

struct Pair { long a, b; };
struct Big { long words[9]; };
typedef float Floats __attribute__((vector_size(16)));
ALONE Pair pair(int kind) { return {raise(kind), 2}; }
ALONE Big big(Big in, int kind) { in.words[8] += raise(kind); return in; }
ALONE __int128 wide(__int128 x, int kind) { return x * x + raise(kind); }
ALONE long double precise(long double x, int kind) { return x + raise(kind); }
ALONE Floats lanes(Floats x, int kind) { return x + (float)raise(kind); }
ALONE long many(long a, long, long, long, long, long, long, long, long, long j) { return raise(a) + j; }

void signatures(int kind) {
  __int128 total = (__int128)1 << 70;
  Floats kept = {1, 2, 3, 4};
  char dynamic[kind + 40];
  memset(dynamic, 3, kind + 40);
  try { total += pair(kind).b; } catch (int) { total += 1; }
  try { total += big(Big{{1, 2, 3, 4, 5, 6, 7, 8, 9}}, kind).words[8]; } catch (int) { total += 10; }
  try { total += wide(1l << 40, kind); total += wide(3, 1); } catch (int) { total += 100; }
  try { total += (long)precise(2, kind); } catch (int) { total += 1000; }
  try { kept = lanes(kept, kind); kept = lanes(kept, 1); } catch (int) { kept *= 2; }
  try { total += many(kind, 2, 3, 4, 5, 6, 7, 8, 9, 10); printf("%d ", kind); } catch (int) {}
  printf("%ld %ld %g %d\n", (long)(total >> 64), (long)total, kept[2], dynamic[kind]);
}

void allows_int(int kind) throw(int) { Noisy guard(20); raise(kind); }
int once(int kind) { static int value = raise(kind); return value; }

int main() {
  for (int kind = 0; kind < 6; kind++) printf("= %d\n", classify(kind));
  stores();
  registers();
  signatures(zero);
  signatures(zero + 1);
  try { allows_int(1); } catch (int) { printf("allowed "); }
  try { once(1); } catch (int) { once(8); printf("%d\n", once(9)); }
}
