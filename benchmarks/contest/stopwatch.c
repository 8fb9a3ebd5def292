/* Marks the part of a SysY program between starttime() and stoptime(), for every compiler alike.
 * The linker's --wrap sends the two calls here. icount.c sees the calls of close(); on the host,
 * the CPU time between them goes to stderr as "nanoseconds N". */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { START = -101, STOP = -102 };

static long long spent;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

void __wrap__sysy_starttime(int line) {
  spent -= now();
  close(START);
}

void __wrap__sysy_stoptime(int line) {
  close(STOP);
  spent += now();
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "nanoseconds %lld whole %lld\n", spent, now());
}
