// What libraries do to choose their code by the CPU that runs them.
#include <stdio.h>

static int twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }
static void *choose_twice(void) { return twice; }
static void *choose_thrice(void) { return thrice; }
int exported(int) __attribute__((ifunc("choose_twice")));
static int local(int) __attribute__((ifunc("choose_thrice")));
int (*volatile pointer)(int) = local;

struct note { int field __attribute__((annotate("field"))); };
static __thread char per_thread;

#ifdef __x86_64__
#include <x86intrin.h>

static void show(__m128i v) { printf("%llx %llx\n", v[0], v[1]); }

__attribute__((target("avx2,bmi2"))) static unsigned wide(const char *p) {
  __m256i v = _mm256_loadu_si256((const void *)p);
  v = _mm256_shuffle_epi8(_mm256_slli_epi16(v, 2), _mm256_add_epi8(v, _mm256_set1_epi8(3)));
  return _pext_u32(_mm256_movemask_epi8(v), 0xf0ff0ff0) + _mm256_movemask_ps((__m256)v);
}

__attribute__((target("avx2"))) static int sum(const int *p, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += p[i] << (p[i] & 3);
  return total;
}

__attribute__((target("aes,pclmul"))) static void rounds(__m128i a, __m128i b) {
  show(_mm_aesenclast_si128(_mm_aesenc_si128(a, b), a));
  show(_mm_aesdeclast_si128(_mm_aesdec_si128(a, b), _mm_aesimc_si128(b)));
  show(_mm_clmulepi64_si128(a, _mm_aeskeygenassist_si128(b, 0x80), 0x10));
}

__attribute__((target("sha"))) static void digests(__m128i a, __m128i b) {
  show(_mm_sha256rnds2_epu32(a, _mm_sha256msg1_epu32(a, b), _mm_sha256msg2_epu32(b, a)));
  show(_mm_sha1rnds4_epu32(_mm_sha1nexte_epu32(a, b), _mm_sha1msg1_epu32(b, a), 2));
}

__attribute__((target("xsave"))) static int enabled(void) { return _xgetbv(0); }
__attribute__((target_clones("avx2", "default"))) int cloned(int x) { return x + 1; }

static void on_x86(void) {
  static volatile unsigned long long edges[] = {0, 1, -1};
  static int numbers[99];
  for (int i = 0; i < 99; i++) numbers[i] = i * i;
  for (int i = 0; i < 18; i++) {
    unsigned long long a = edges[i % 3], b = edges[i / 3 % 3], r;
    unsigned s;
    int carry = _addcarry_u64(i / 9 * 2, a, b, &r), borrow = _subborrow_u32(i / 9, a, b, &s);
    printf("%d %llx %d %x\n", carry, r, borrow, s);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    printf("%x %d %x\n", wide("Pack my box with five dozen liquor jugs"), sum(numbers, 99), enabled());
  __m128i a = {0x0123456789abcdef, edges[2]}, b = {edges[1], 0x0f1e2d3c4b5a6978};
  if (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul")) rounds(a, b);
  unsigned leaf = 7, features, subleaf = 0, place;
  __asm__("cpuid" : "+a"(leaf), "=b"(features), "+c"(subleaf) : : "edx");
  if (features >> 29 & 1) digests(a, b);
  unsigned long long first = __rdtsc();
  printf("%d %d\n", __rdtscp(&place) - first < 1ull << 40, cloned(4));
}
#endif

int main(void) {
  struct note note __attribute__((annotate("variable"))) = {5};
  __builtin_unwind_init();
  __builtin___clear_cache((char *)&note, (char *)(&note + 1));
  long distance = &per_thread - (char *)__builtin_thread_pointer();
  printf("%d %d %d\n", exported(note.field), local(7), pointer(9));
  printf("%d\n", -4096 < distance && distance < 4096);
#ifdef __x86_64__
  on_x86();
#endif
}
