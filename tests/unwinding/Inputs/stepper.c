/* The code under test traps before each instruction. Each time, GCC's unwinder must find the
   frame of `caller` as it was at the first trap: its address, and its preserved registers. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#if defined __x86_64__
static const int preserved[] = {3, 6, 12, 13, 14, 15};
#define SKIP_TRAP(machine)
#elif defined __aarch64__
static const int preserved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76};
#define SKIP_TRAP(machine) (machine.pc += 4)
#else
static const int preserved[] = {8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 40, 41, 50, 51, 52};
#define SKIP_TRAP(machine) (machine.__gregs[0] += 4)
#endif
#define COUNT (sizeof preserved / sizeof *preserved)

long subject(long);
long outside(long x) { return x + 1; }
double outside_float(double x) { return x + 1.5; }
void touch(void *bytes) { *(char *)bytes = 1; }

struct frame { _Unwind_Word address, stack, registers[COUNT]; };
static struct frame first;
static long traps, wrong;

static void *caller(void *unused) { return (void *)(subject(3) + 1); }

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *found) {
  if (_Unwind_GetRegionStart(context) != (_Unwind_Ptr)caller) return _URC_NO_REASON;
  struct frame *frame = found;
  frame->address = _Unwind_GetIP(context);
  frame->stack = _Unwind_GetCFA(context);
  for (unsigned i = 0; i < COUNT; i++) frame->registers[i] = _Unwind_GetGR(context, preserved[i]);
  return _URC_END_OF_STACK;
}

static void on_trap(int number, siginfo_t *information, void *context) {
  struct frame frame = {0};
  _Unwind_Backtrace(visit, &frame);
  if (traps++ == 0) first = frame;
  wrong += !frame.address || memcmp(&frame, &first, sizeof frame);
  SKIP_TRAP(((ucontext_t *)context)->uc_mcontext);
}

static void on_fault(int number) {
  puts("0 traps, 1 wrong");
  fflush(stdout);
  _exit(0);
}

int main(void) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  signal(SIGSEGV, on_fault);
  pthread_attr_t roomy;
  pthread_t thread;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, 32 << 20);
  pthread_create(&thread, &roomy, caller, NULL);
  pthread_join(thread, NULL);
  printf("%ld traps, %ld wrong\n", traps, wrong);
}
