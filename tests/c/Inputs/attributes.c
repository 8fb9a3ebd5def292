// What C can say about functions and values without asking for other code. It is never run.
typedef __SIZE_TYPE__ size_t;
struct big { long a[5]; };

__attribute__((malloc, alloc_size(1), alloc_align(2), returns_nonnull)) void *get(size_t, size_t);
__attribute__((const)) int constant(int);
__attribute__((pure, leaf, nonnull)) int pure(const char *);
__attribute__((noreturn, cold)) void stop(void);
__attribute__((returns_twice)) int twice(void);
__attribute__((warning("slow"), nomerge, noduplicate, convergent)) void odd(void);
__attribute__((callback(1, 2))) void later(void (*)(void *), void *);
void *malloc(size_t);
void free(void *);

__attribute__((hot, noinline, disable_tail_calls, no_stack_protector, no_instrument_function))
struct big copy(struct big b) { return b; }
__attribute__((optnone, noinline, no_sanitize("address"))) signed char narrow(_Bool b) { return b; }
__attribute__((minsize, no_builtin("memcpy"))) double mix(double a, float b) { return a * b + 1; }

int use(int *restrict p, int q[static 4], int n, __attribute__((noescape)) void *r) {
  __builtin_assume(n > 0);
  __builtin_prefetch(r);
  p = __builtin_assume_aligned(p, 16);
#pragma clang loop unroll(disable)
  for (int i = 0; i < n; i++) p[i] += constant(i) + pure(r);
  if (__builtin_expect(twice(), 0)) stop();
  if (__builtin_unpredictable(q[1])) odd();
  __builtin_nontemporal_store(n, q);
  __asm__ volatile("" : "+r"(n) : : "memory");
  later(free, malloc(n));
  return *(int *)get(n, 64);
}
