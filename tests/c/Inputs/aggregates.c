/* Passes and returns structs across two compilers: one builds with -DCALLEE, the other without. */
#include <stdio.h>
#include <string.h>

#define SHAPES(X)                                                                                  \
    X(three_bytes, char a[3];)                                                                     \
    X(seven_bytes, char a[7];)                                                                     \
    X(twelve_bytes, int a[3];)                                                                     \
    X(two_words, long a, b;)                                                                       \
    X(two_floats, float a, b;)                                                                     \
    X(three_floats, float a, b, c;)                                                                \
    X(four_doubles, double a[4];)                                                                  \
    X(float_and_int, float a; int b;)                                                              \
    X(double_and_word, double a; long b;)                                                          \
    X(wide, __int128 a;)                                                                           \
    X(large, long a[5];)

/* The second and third struct come when registers have nearly, and then wholly, run out. */
#define PARAMETERS(T)                                                                              \
    struct T first, int i, long j, long k, double x, double y, double z, struct T second, long l,  \
        long m, double v, double w, struct T third, char last
#define DECLARE(T, ...)                                                                            \
    struct T { __VA_ARGS__ };                                                                      \
    struct T mix_##T(PARAMETERS(T));
SHAPES(DECLARE)

#ifdef CALLEE

#define DEFINE(T, ...)                                                                             \
    struct T mix_##T(PARAMETERS(T)) {                                                              \
        unsigned char *a = (void *)&first, *b = (void *)&second, *c = (void *)&third;              \
        for (unsigned at = 0; at < sizeof first; at++)                                             \
            a[at] = (a[at] + 3 * b[at] + 5 * c[at] + i + 2 * j + 3 * k + 4 * l + 5 * m + last +    \
                     (int)(x + 2 * y + 3 * z + 4 * v + 5 * w)) % 61;                               \
        return first;                                                                              \
    }
SHAPES(DEFINE)

#else

static void fill(void *object, unsigned size, unsigned seed) {
    for (unsigned at = 0; at < size; at++)
        ((unsigned char *)object)[at] = (seed + at * seed) % 59;
}

static void show(const char *name, const void *object, unsigned size) {
    printf("%s ", name);
    for (unsigned at = 0; at < size; at++)
        printf("%02x", ((const unsigned char *)object)[at]);
    putchar('\n');
}

#define CALL(T, ...)                                                                               \
    {                                                                                              \
        struct T a, b, c;                                                                          \
        fill(&a, sizeof a, 7), fill(&b, sizeof b, 11), fill(&c, sizeof c, 13);                     \
        struct T mixed = mix_##T(a, -1, 2, 3, 4, 5, 6, b, 7, 8, 9, 10, c, 11);                     \
        show(#T, &mixed, sizeof mixed), show("kept", &a, sizeof a);                                \
    }

int main(void) { SHAPES(CALL) }

#endif
