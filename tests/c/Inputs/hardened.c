// `program CASE N` writes N bytes into 16, or shows what else the case names.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#define APART __attribute__((noinline))
APART void fill(volatile char *to, long n) { while (n--) to[n] = 'A'; }

static void small(long n) { char buffer[16]; fill(buffer, n); }
APART void inlined(long n) { small(n); }
APART __attribute__((no_stack_protector)) void unprotected_caller(long n) { small(n); }
APART void large(long n) { char buffer[1 << 15]; fill(buffer + sizeof buffer - 16, n); }

APART void neighbours(long n) {
  volatile struct { long words, more, still, last; } record = {1, 1, 1, 1};
  char buffer[16];
  volatile long scalar = 1;
  fill((char *)&record, 0), fill((char *)&scalar, 0), fill(buffer, n);
  if (record.words != 1 || scalar != 1) _exit(3);
}

static char source[256];
APART void copy_to_array(long n) { char to[16]; memcpy(to, source, n); fill(to, 0); }
APART void copy_to_heap(long n) { char *to = malloc(16); memset(to, 1, n); fill(to, 0); }
APART void copy_to_sized(long n, long size) { char *to = calloc(size, 2); memcpy(to + size, source, n); fill(to, 0); }
APART void copy_to_vla(long n, long size) { char to[size]; memmove(to, source, n); fill(to, 0); }

// The chain of frame pointers, and the unwinder, must both lead through these.
static void *traced[8];
static int depth;
static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *unused) {
  if (depth < 8) traced[depth++] = (void *)_Unwind_GetIP(context);
  return _URC_NO_REASON;
}
APART int walk(void) {
  _Unwind_Backtrace(note, 0);
  return __builtin_return_address(0) == traced[1] && __builtin_return_address(1) == traced[2] &&
         __builtin_return_address(2) == traced[3];
}
APART int inner(long n) { char sized[n]; fill(sized, n); return walk() + sized[0] - 'A'; }
APART int outer(long n) { return n ? inner(n) * n == n : 0; }

static jmp_buf back;
APART void leave(void) { longjmp(back, 1); }
APART int come_back(void) { if (!setjmp(back)) leave(); return 0; }

int main(int count, char **words) {
  long n = atol(words[2]);
  switch (words[1][0]) {
  case 'a': inlined(n); break;
  case 'b': unprotected_caller(n); break;
  case 'c': large(n); break;
  case 'd': neighbours(n); break;
  case 'e': copy_to_array(n); break;
  case 'f': copy_to_heap(n); break;
  case 'g': copy_to_sized(n, 13 + count); break;
  case 'h': copy_to_vla(n, 13 + count); break;
  case 'i': return !outer(n);
  case 'j': return come_back();
  }
}
