/* GCC's vector extensions, on inputs that are not known in advance. */
#include <stdio.h>

#define VECTOR(name, lane, bytes) typedef lane name __attribute__((vector_size(bytes)))
VECTOR(Bytes, unsigned char, 8);
VECTOR(Shorts, short, 16);
VECTOR(Words, unsigned, 32);
VECTOR(Floats, float, 32);
VECTOR(Longs, long, 64);
VECTOR(Unsigned, unsigned long, 64);
VECTOR(Doubles, double, 64);
#define AS(type, v) __builtin_convertvector(v, type)

volatile unsigned seed = 2463534242;

int main(void) {
    Words w;
    for (int at = 0; at < 8; at++)
        w[at] = seed = seed * 1664525 + 1013904223;
    Shorts s = AS(Shorts, w) * 3 >> (AS(Shorts, w >> 9) & 7);
    Bytes b = AS(Bytes, s) * AS(Bytes, w >> 20) >> 1;
    Floats f = AS(Floats, w) / 3 - AS(Floats, b);
    Longs l = AS(Longs, s) * (AS(Longs, w) << 7) >> 3;
    Doubles d = AS(Doubles, l) + AS(Doubles, w) - AS(Doubles, f);
    Words mixed = __builtin_shufflevector(w, AS(Words, f + 300), 9, 0, 15, 3, 4, 12, 1, 8);
    mixed ^= (Words)(w > mixed) & w / 10;
    /* Unsigned conversions, also from where the top bit is set. */
    Words back = AS(Words, AS(Floats, w) * 0.99f) ^ AS(Words, AS(Doubles, w) * 0.98);
    back += AS(Words, AS(Bytes, AS(Floats, b) * 1.9f));
    Doubles large = AS(Doubles, AS(Unsigned, w) << 32 | AS(Unsigned, back));
    for (int at = 0; at < 8; at++) {
        printf("%d %d %a %ld %a ", s[at], b[at], f[at], l[at], d[at]);
        printf("%u %u %a\n", mixed[at], back[at], large[at]);
    }
}
