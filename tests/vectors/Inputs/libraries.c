/* The hand-written SIMD kernels of two libraries, on random bytes. */
#include <stdio.h>
#if defined __AVX2__
#include <immintrin.h>
#endif
#define XXH_INLINE_ALL
#include <xxhash.h>
#ifdef WITH_STB
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>
#endif

static _Alignas(64) unsigned char in[2048], out[1024];

int main(void) {
    unsigned long state = 1, sum = 0;
    for (int at = 0; at < 2048; at++)
        in[at] = (state = state * 6364136223846793005 + 1) >> 56;
    XXH3_accumulate_512(in, in + 65, in + 200);
    XXH3_scrambleAcc(in, in + 301);
    memcpy(out, in, 64);
#ifdef WITH_STB
    stbi__idct_simd(out + 64, 8, (short *)(in + 512));
    stbi__YCbCr_to_RGB_simd(out + 128, in, in + 100, in + 200, 43, 4);
    stbi__resample_row_hv_2_simd(out + 512, in + 1, in + 300, 77, 2);
#endif
    for (int at = 0; at < 1024; at++)
        sum = sum * 31 + out[at];
    printf("%d %lx\n", XXH_VECTOR, sum);
}
