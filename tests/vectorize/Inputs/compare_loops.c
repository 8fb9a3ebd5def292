/* Runs two compilers' code for each loop of loops.h on the same memory, and names what differs. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef long Function(void *, void *, void *, int n, int k);
typedef struct { int size, is_float, stride, reach; } Array;
typedef struct { const char *name; Function *ours, *theirs; int may_overlap; Array arrays[3]; } Loop;
#include "loops.h"

enum { PAGE = 4096, ROOM = 4 * PAGE, MARGIN = 64, THREE_VECTORS = 96 };
enum Layout { AT_END, AT_START, MISALIGNED, OVERLAPPING, IN_PLACE, LAYOUTS };
static char *rooms[3], pristine[3][ROOM], expected[3][ROOM], report[80];
static uint64_t state = 1;

static unsigned next(void) { return (state = state * 6364136223846793005u + 1) >> 33; }

static void crashed(int number) { _exit(write(1, report, strlen(report)) < 0); }

static void fill(char *room, Array array, int is_small) {
  for (char *at = room; at < room + ROOM; at += array.size) {
    uint64_t bits = next() % 3 || is_small ? next() % 9 : (uint64_t)next() << 40 ^ next() * 3u;
    float single = next() % 800 / 8.0f;
    double twice = single;
    memcpy(at, !array.is_float ? (void *)&bits : array.size == 4 ? (void *)&single : &twice, array.size);
  }
}

static int agrees(Loop *loop, int n, enum Layout layout) {
  char *at[3];
  int from[3], bytes[3], k = next() % 11;
  for (int j = 0; j < 3; j++) {
    Array array = loop->arrays[j];
    int length = array.size * (n ? (n - 1) * array.stride + array.reach + 1 : 1);
    int start = layout == AT_END ? ROOM - length : layout == AT_START ? 0 : 512;
    if (layout == MISALIGNED || layout == OVERLAPPING) start += array.size * (next() % 40);
    at[j] = rooms[layout >= OVERLAPPING && next() % 4 ? 0 : j] + start;
    from[j] = start < MARGIN ? 0 : layout == AT_END ? start - MARGIN : 512 - MARGIN;
    bytes[j] = layout == AT_END ? ROOM - from[j] : 1024 + 40 * n;
  }
  long results[2];
  int same = 1;
  for (int is_ours = 0; is_ours < 2; is_ours++) {
    results[is_ours] = (is_ours ? loop->ours : loop->theirs)(at[0], at[1], at[2], n, k);
    for (int j = 0; j < 3; j++) {
      if (is_ours) same &= !memcmp(expected[j], rooms[j] + from[j], bytes[j]);
      else memcpy(expected[j], rooms[j] + from[j], bytes[j]);
      memcpy(rooms[j] + from[j], pristine[j] + from[j], bytes[j]);
    }
  }
  return same && results[0] == results[1];
}

static void compare(Loop *loop) {
  int has_floats = loop->arrays[0].is_float | loop->arrays[1].is_float | loop->arrays[2].is_float;
  for (int j = 0; j < 3; j++) {
    fill(pristine[j], loop->arrays[j], has_floats);
    memcpy(rooms[j], pristine[j], ROOM);
  }
  for (int n = 0; n < 300; n += n < THREE_VECTORS ? 1 : 16 + next() % 2)
    for (int layout = 0; layout < (loop->may_overlap ? LAYOUTS : OVERLAPPING); layout++) {
      snprintf(report, sizeof report, "%s differs: n = %d, layout %d\n", loop->name, n, layout);
      if (!agrees(loop, n, layout)) {
        fputs(report, stdout);
        return;
      }
    }
}

int main(void) {
  setbuf(stdout, NULL);
  signal(SIGSEGV, crashed);
  for (int j = 0; j < 3; j++) {
    rooms[j] = (char *)mmap(0, ROOM + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    mprotect(rooms[j], ROOM, PROT_READ | PROT_WRITE);
  }
  for (unsigned at = 0; at < sizeof loops / sizeof *loops; at++) compare(&loops[at]);
  puts("done");
}
