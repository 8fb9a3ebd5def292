// Each function is called with pointers that meet as far as C allows. All checks must hold.
#include <stdlib.h>
#include <string.h>
#define OPAQUE __attribute__((noinline))
#define CHECK(condition) if (!(condition)) return __LINE__

struct Point { int x, y; };
struct Line { struct Point from, to; };
union Word { int integer; float real; };
typedef int __attribute__((may_alias)) any_int;

OPAQUE int member(struct Line *l, struct Point *p) { l->to.y = 1; p->y = 2; return l->to.y; }
OPAQUE int scalar(struct Line *l, int *p) { l->to.y = 1; *p = 2; return l->to.y; }
OPAQUE int byte(int *p, char *c) { *p = 1; *c = 2; return *p; }
OPAQUE int in_union(union Word *u, union Word *v) { u->integer = 1; v->real = 0; return u->integer; }
OPAQUE int marked(any_int *p, float *f) { *p = 1; *f = 0; return *p; }

// A store gives allocated memory a new type.
OPAQUE int copied(int *p, float *f) { int n; *p = 1; *f = 0; memcpy(&n, p, 4); return n; }
OPAQUE long retyped(void *p, long long *q) { *(long *)p = 1; *q = 2; return *(long long *)p; }
OPAQUE void restored(int *p, float *f) { *p = 1; *f = 0; *p = 1; }
OPAQUE int read_between(void *p, int *q) { *(int *)p = 1; int n = *q; *(float *)p = 0; return n; }
OPAQUE void last_store(int *p, float *f, int n) { for (int i = 0; i < n; i++) { *p += i; f[i] = 0; } }
OPAQUE void in_place(float *f, int *p, int n) { for (int i = 0; i < n; i++) { f[i] = 1; f[i + 64] = p[i + 1]; } }

// `restrict` ends with the call, and holds of no pointer that was made from the parameter.
static int move(int *restrict to, int *restrict from, int how) { return how ? (*to = 7) : *from; }
OPAQUE int after(int *p, int *q) { move(p, q, 1); return *q; }
OPAQUE int rounds(int *p, int *q, int n) { int s = 0; for (int i = 0; i < n; i++) s += move(p, q, i & 1); return s; }
OPAQUE int captured(int *restrict p, int **a, int **b) { *a = p; *p = 1; **b = 2; return *p; }
OPAQUE int table_end(struct { int table[255], next; } *s, unsigned char c) { s->next = 1; ((int *)s)[c] = 2; return s->next; }

void *volatile source;
int main(void) {
  source = calloc(1024, 4);
#define M source
  CHECK(member(M, &((struct Line *)M)->to) == 2);
  CHECK(scalar(M, &((struct Line *)M)->to.y) == 2);
  CHECK(byte(M, M) == 2 && in_union(M, M) == 0 && marked(M, M) == 0);
  CHECK(copied(M, M) == 0 && retyped(M, M) == 2);
  restored(M, M);
  CHECK(*(int *)M == 1);
  *(int *)M = 0;
  CHECK(read_between(M, M) == 1);
  *(int *)M = 5;
  last_store(M, M, 1);
  CHECK(*(float *)M == 0);
  for (int i = 0; i < 64; i++) ((int *)M)[i] = 3;
  in_place(M, M, 48);
  for (int i = 0; i < 48; i++) CHECK(((float *)M)[i + 64] == 3);
  *(int *)M = 0;
  CHECK(after(M, M) == 7);
  *(int *)M = 0;
  CHECK(rounds(M, M, 5) == 28);
  int *slot;
  int **volatile where = &slot;
  CHECK(captured(M, where, where) == 2 && table_end(M, 255) == 2);
  return 0;
}
