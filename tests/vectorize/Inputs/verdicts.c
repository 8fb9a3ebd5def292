/* Each comment holds part of the remark about the loop after it, on AArch64. */
#include <math.h>
#define EACH for (int i = 0; i < n; i++)
struct list { float *data; int n; };
int table[256];
void other(void);

/* is vectorised: 4 lanes, 4 vectors at a time, 1 overlap check; */
void plain(int *a, int *b, int n) { EACH a[i] += b[i]; }
/* is vectorised: 2 lanes, 4 vectors at a time; */
void restricted(double *restrict a, double *b, double *k, int n) { EACH a[i] += *k * b[i]; }
/* is vectorised: 16 lanes */
void bytes(unsigned char *a, unsigned char *b, int n) { EACH a[i] = (a[i] + b[i] + 1) >> 1; }
/* is vectorised */
void mixed(double *a, short *b, int n) { EACH a[i] = b[i]; }
/* is vectorised: 4 lanes */
void pointers(int *a, int *b, int *end) { while (a != end) *a++ += *b++; }
/* is vectorised: 4 lanes */
void reversing(int *a, int *b, int n) { EACH a[i] = b[n - 1 - i] + i; }
/* is vectorised: 4 lanes */
void counts_down(int *a, int *b, long n) { while (n-- > 0) a[n + 1] = b[n]; }
/* is vectorised: 4 lanes, 4 vectors at a time, 1 overlap check */
void through_fields(struct list *list) { for (int i = 0; i < list->n; i++) list->data[i] *= 2; }
/* is vectorised: 4 lanes */
void sum_in_memory(int *sum, int *a, int n) { EACH *sum += a[i]; }
/* is vectorised: 4 lanes */
void differences(int *a, int *b, int n) { int last = 0; EACH { int x = b[i]; a[i] = x - last; last = x; } }
/* is vectorised: 4 lanes */
void complex(float *a, float *restrict b, int n) { EACH a[i] = b[2 * i] * b[2 * i + 1]; }
/* is vectorised: 4 lanes */
int any(int *a, int n) { int found = 0; EACH if (a[i] == 7) found = 1; return found; }
/* is vectorised: 8 lanes */
unsigned short greatest(unsigned short *a, int n) { unsigned short m = 0; EACH if (a[i] > m) m = a[i]; return m; }
/* is vectorised: 2 lanes */
void two_apart(int *a, int n) { EACH a[i + 2] = (a[i] * 3 ^ i) + 1; }
/* is vectorised: 4 lanes, 4 vectors at a time */
float any_order(float *a, int n) {
#pragma clang fp reassociate(on)
  float sum = 0;
  EACH sum += a[i] * a[i];
  return sum;
}

/* it adds floats in order; 'reassoc' would allow another */
float in_order(float *a, int n) { float sum = 0; EACH sum += a[i]; return sum; }
/* it reduces floats in order; 'nnan' and 'nsz' would allow another */
float largest(float *a, int n) { float m = 0; EACH m = a[i] > m ? a[i] : m; return m; }
/* an iteration depends on the one before it through memory */
void carries(int *a, int n) { EACH a[i + 1] = a[i] + 1; }
/* an iteration uses a result of the one before it */
void running_sum(int *a, int n) { int sum = 0; EACH a[i] = sum += a[i]; }
/* it has more than one exit */
int search(int *a, int n) { EACH if (a[i] == 7) return i; return -1; }
/* its number of iterations is not known when it starts */
void until_zero(int *a) { do *a += 1; while (*++a); }
/* it calls 'other' */
void calls(int *a, int n) { EACH { a[i] = 0; other(); } }
/* it calls 'expf'; 'afn' would allow an approximation */
void exact(float *a, int n) { EACH a[i] = expf(a[i]); }
/* it holds an 'ext.volatile_store' with effects */
void device(volatile int *a, int n) { EACH a[i] = 0; }
/* it stores to addresses that are not a constant distance apart */
void histogram(unsigned char *a, int n) { EACH table[a[i]]++; }
/* a store may change what is read at an irregular address */
void looks_up(int *a, int *b, int n) { EACH a[i] = b[a[i]]; }
/* no gain */
void divides(long *a, long *b, int n) { EACH a[i] /= b[i]; }
