/* Ways in which C reaches an object behind the optimiser's back. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

static int comparisons;
static int compare(const void *a, const void *b) {
    comparisons++;
    return *(const int *)a - *(const int *)b;
}
static int library_calls_back(void) {
    int numbers[] = {2, 1};
    comparisons = 0;
    qsort(numbers, 2, sizeof(int), compare);
    return 10 * (comparisons > 0) + numbers[0];
}

static int target = 1;
static struct { int *pointer; } holder = {&target};
static int named_by_an_initialiser(void) {
    target = 2;
    *holder.pointer += 5;
    return target;
}

static int through_an_integer(void) {
    int x = 1;
    volatile uintptr_t key = 0x55;
    uintptr_t hidden = (uintptr_t)&x ^ key;
    *(int *)(hidden ^ key) = 3;
    return x;
}

static int through_copied_bytes(void) {
    int x = 1, *p = &x, *q;
    for (unsigned i = 0; i < sizeof p; i++) ((char *)&q)[i] = ((char *)&p)[i];
    *q = 4;
    return x;
}

static int union_members(void) {
    union { float number; uint32_t word; uint8_t bytes[4]; } u = {1.0f};
    u.bytes[3] ^= 0x80;
    u.word += 1 << 23;
    return (int)u.number;
}

OPAQUE static int *same(int *p) { return p; }
static int returned_pointer(void) {
    int x = 1;
    *same(&x) = 5;
    return x;
}

OPAQUE static void set_each(int count, ...) {
    va_list list;
    va_start(list, count);
    while (count--) *va_arg(list, int *) = 6;
    va_end(list);
}
static int variadic_pointer(void) {
    int x = 1, y = 2;
    set_each(2, &x, &y);
    return x + y;
}

struct link { struct link *next; };
struct item { int value; struct link link; };
OPAQUE static void bump_container(struct link *link) {
    ((struct item *)((char *)link - __builtin_offsetof(struct item, link)))->value++;
}
static int before_the_member(void) {
    struct item item = {7, {0}};
    bump_container(&item.link);
    return item.value;
}

OPAQUE static int outer_frame(int depth, int *outer) {
    int own = depth;
    if (outer) *outer += 10;
    if (depth) outer_frame(depth - 1, &own);
    return own;
}

static int swapped_pointers(int turns) {
    int a[2] = {1, 2}, b[2] = {3, 4}, *from = a, *to = b;
    while (turns--) {
        to[0] = from[0] + from[1];
        int *old = from;
        from = to, to = old;
    }
    return 100 * a[0] + b[0];
}

struct big { long words[5]; };
static struct big shared = {{1}};
static long changes_original(struct big copy) {
    shared.words[0] = 9;
    return copy.words[0]++;
}
static int passed_by_value(void) {
    long seen = changes_original(shared);
    return 10 * seen + shared.words[0];
}

static int remainders[4];
OPAQUE static void spoil(int *numbers) { ((signed char *)numbers)[3] = -1; }
static int byte_makes_negative(int i) {
    remainders[i & 3] = 5;
    spoil(remainders);
    return remainders[i & 3] / 4 % 1000;
}

int main(int argc, char **argv) {
    int results[] = {
        library_calls_back(), named_by_an_initialiser(), through_an_integer(),
        through_copied_bytes(), union_members(), returned_pointer(), variadic_pointer(),
        before_the_member(), outer_frame(argc, 0), swapped_pointers(argc + 2), passed_by_value(),
        byte_makes_negative(argc - 1),
    };
    for (unsigned i = 0; i < sizeof results / sizeof *results; i++) printf("%d\n", results[i]);
}
