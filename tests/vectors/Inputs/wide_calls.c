/* Compiled twice, so that each compiler's SELF calls the other's. More vectors are live than there
   are registers, and the last arguments go on the stack. */
#include <stdio.h>

typedef float V __attribute__((vector_size(32)));
typedef float Half __attribute__((vector_size(16)));

V OTHER(int, V, Half, V, V, double, V, V, V, V, V);

V SELF(int depth, V a, Half h, V b, V c, double x, V d, V e, V f, V g, V i) {
    for (int n = 0; n < depth; n++) {
        V first = a;
        a = b, b = c, c = first + h[n % 4];
    }
    V rest = depth ? OTHER(depth - 1, i, h + 1, a, b, x * 2, c, d, e, f, g) : a;
    return rest + a - b + c * 2 + d * 3 - e + f * 4 - g * 2 + i * (float)x;
}

#ifdef MAIN
int main(void) {
    V v = {1, 2, 3, 4, 5, 6, 7, 8};
    v = OTHER(5, v, (Half){1, 2, 3, 4}, v + 1, v * 2, 0.5, v - 3, v * v, -v, v + 9, v * 5);
    for (int n = 0; n < 8; n++)
        printf("%g\n", v[n]);
}
#endif
