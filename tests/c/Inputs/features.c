/* One line of output for each part of C that needs something special of the front end. */
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
volatile int one = 1;

struct __attribute__((packed)) packed { char tag; long wide; short narrow; const char *text; };
struct bits { unsigned a : 3; signed b : 19; unsigned long c : 41; _Bool d : 1; };
union pun { float f; uint32_t u; unsigned char bytes[4]; };
struct node { struct node *next; int values[3]; int (*hook)(int); };

static int twice(int x) { return 2 * x; }
static struct packed packed[2] = {{'p', -5, 7, "packed" + 2}, {.narrow = 9}};
static struct node ring[2] = {{&ring[1], {1, 2}, twice}, {&ring[0], {[2] = 3}, abs}};
static int *inside = &ring[1].values[2];
static uintptr_t as_number = (uintptr_t)&ring[1] + 8;
int sparse[100000] = {[5] = 1, [99999] = 2};
__attribute__((weak)) int replaceable = 4;
extern int absent(void) __attribute__((weak));
_Thread_local int own = 40;
static _Thread_local long own_zero[2];
static int started;

__attribute__((constructor)) static void second(void) { started = started * 10 + 2; }
__attribute__((constructor(200))) static void first(void) { started = started * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

static void data(void) {
    struct bits bits = {5, -one * 1000, 0x123456789aUL, 1};
    bits.b -= 70000 * one;
    bits.c <<= one;
    union pun pun = {.f = 1.5f * one};
    pun.bytes[0] = 1;
    packed[one].wide = packed[0].wide * 3;
    printf("data %u %d %lx %d %x %a %ld %s %d\n", bits.a, bits.b, (long)bits.c, bits.d, pun.u, pun.f,
           packed[1].wide, packed[0].text, packed[1].narrow);
    printf("addresses %d %d %d %d\n", ring[0].next->next->hook(4), ring[one].hook(-3), *inside,
           *(int *)(as_number + 8) + sparse[99999 * one] + sparse[5]);
    own += own_zero[one] + 2;
    printf("linkage %d %d %d %d\n", replaceable, absent ? absent() : -1, own, started);
}

struct pair { long a; double b; };
APART static double sum(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    double total = 0;
    for (; *kinds; kinds++)
        if (*kinds == 'p') {
            struct pair pair = va_arg(list, struct pair);
            total = total * 2 + pair.a + pair.b;
        } else if (*kinds == 'w')
            total = total * 2 + (long)(va_arg(list, __int128) >> 64);
        else
            total = total * 2 + (*kinds == 'i' ? va_arg(list, int) : va_arg(list, double));
    total += va_arg(again, int);
    va_end(again);
    va_end(list);
    return total;
}

APART static long triangle(int n) {
    long total = 0;
    for (int size = 1; size <= n; size++) {
        int row[size][2];
        for (int i = 0; i < size; i++)
            row[i][one] = i + size;
        total += row[size / 2][1] + sizeof row;
    }
    char *scratch = __builtin_alloca(n);
    _Alignas(64) char aligned[3];
    memset(scratch, one, n);
    memmove(scratch + 1, scratch, n - 1);
    return total + scratch[n - 1] + (uintptr_t)aligned % 64;
}

APART static int interpret(const unsigned char *code) {
    static const void *const steps[] = {&&done, &&increment, &&square};
    int x = 1;
    goto *steps[*code++];
increment:
    x++;
    goto *steps[*code++];
square:
    x *= x;
    goto *steps[*code++];
done:
    return x;
}

APART static int classify(long x) {
    switch (x) {
    case -1: x += 5; /* falls through */
    case 0: case 1: case 2: return x * 3;
    case 4: case 5: return 9;
    case 1L << 40: return 7;
    default: return -1;
    }
}

static jmp_buf escape;
APART static void dive(int depth) { depth ? dive(depth - one) : longjmp(escape, 7); }

static void control(void) {
    printf("variadic %g\n", sum("ididpddwddddddiiiip", 1, 2.5, 3, 4.5, (struct pair){5, .25}, 1., 2.,
                                (__int128)3 << 64, 3., 4., 5., 6., 7., 8., 1, 2, 3, 4,
                                (struct pair){6, .5}));
    printf("stack %ld\n", triangle(300 * one));
    printf("jumps %d", interpret((const unsigned char[]){1, 1, 2, 1, 2, 0}));
    for (long x = -2; x < 7; x++)
        printf(" %d", classify(x));
    int kept = 11 * one, code = setjmp(escape);
    if (!code)
        dive(5);
    printf(" %d %d %d\n", classify(1L << 40), code, kept);
}

static void numbers(void) {
    unsigned __int128 big = ((unsigned __int128)0xfedcba9876543210 << 64) + 12345 * one;
    __int128 quotient = (__int128)big / (-977 * one), square = big * big;
    printf("i128 %lx %lx %lx %a %lx\n", (long)(quotient >> 60), (long)(square >> 64),
           (long)(big % 1000003), (double)big, (long)((__int128)(-1e30 * one) >> 50));
    int sum;
    long product;
    unsigned char difference;
    printf("overflow %d", __builtin_add_overflow(INT_MAX, one, &sum));
    printf(" %d", __builtin_mul_overflow(LONG_MAX / 2, 3UL * one, &product));
    printf(" %d", __builtin_sub_overflow(3, 4 * one, &difference));
    printf(" %d %ld %d\n", sum, product, difference);
    unsigned long x = 0x00f0123456789ab0 * one;
    printf("bits %d %d %d %lx %x\n", __builtin_clzl(x), __builtin_ctzl(x), __builtin_popcountl(x),
           __builtin_bswap64(x), __builtin_bswap16(x));
    double values[] = {0., -0., 1e-310, -1, INFINITY, -INFINITY, NAN};
    printf("classes");
    for (int i = 0; i < 7 * one; i++)
        printf(" %d%d%d%d%d", !!isnan(values[i]), !!isinf(values[i]), !!isnormal(values[i]),
               !!isfinite((float)values[i]), !!signbit(values[i]));
    double y = 2.5 * one, whole, part = modf(y, &whole);
    float complex z = (1 + 2 * I) * (float)y;
    printf("\nfloats %g %g %g %g %g %g %g %g %ld %lu %g\n", floor(-y), ceil(y), round(y), rint(y),
           copysign(y, -1), fmin(y, NAN), fmod(7, y), part + whole * 10, lround(y),
           (unsigned long)(y * 5e18), cimagf(z * z));
}

static void concurrency(void) {
    static _Atomic int counter = 5;
    static _Atomic(char *) pointer;
    int expected = 6, before = atomic_fetch_add(&counter, 2);
    int missed = atomic_compare_exchange_strong(&counter, &expected, 1);
    int hit = atomic_compare_exchange_strong(&counter, &expected, -9);
    pointer = "atomics";
    atomic_thread_fence(memory_order_seq_cst);
    int opaque = 3, in_memory = 4;
    __asm__("" : "+r"(opaque));
    __asm__ volatile("" : "+m"(in_memory) : : "memory");
    printf("%s %d %d %d %d %d\n", pointer, before, missed, hit, counter, opaque + in_memory);
}

/* Memory that is reached in two ways, and by code that the compiler cannot see. */
static int calls;
static int compare(const void *a, const void *b) { calls++; return *(int *)a - *(int *)b; }
APART static int overlap(int *a, short *b, char *c) { *a = 1; c[1] = 2; memcpy(b, c + 1, 2); return *a; }

static void aliasing(void) {
    int items[] = {3, 1, 2}, parsed = 0, word;
    calls = 0;
    qsort(items, 3, sizeof *items, compare);
    sscanf("42", "%d", &parsed);
    int hidden = 1, *found = (int *)((uintptr_t)&hidden ^ (one - 1));
    *found = 8;
    printf("aliasing %d %d %d %d %d\n", items[0], calls > 0, parsed, hidden,
           overlap(&word, (short *)&word + 1, (char *)&word));
}

int main(void) {
    data();
    control();
    numbers();
    concurrency();
    aliasing();
}
