"""With `"probe-stack"`, no frame leaps over the guard page of a stack."""

import pytest
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support.native import each_target, output_of

PROBED = '"probe-stack"="inline-asm"'
SIZES = (1000, 2000, 4080, 4096, 5000, 9000, 16000, 20000, 100000, "%n")

# Each function calls itself until it faults. Below the guard page the memory is usable again.
HARNESS = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { PAGE = 4096, BELOW = 64 * PAGE, ABOVE = 8 * PAGE };
extern void (*const functions[])(long);
static sigjmp_buf stopped;
static char *guard, spare[1 << 16];
static int chosen;
void use(char *buffer) { if (buffer < guard - 2 * PAGE) siglongjmp(stopped, 2); }
static void on_fault(int number) { siglongjmp(stopped, 1); }
static void start(void) { functions[chosen](13001); }
int main(void) {
  guard = (char *)mmap(0, BELOW + ABOVE, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BELOW;
  mprotect(guard, PAGE, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  for (chosen = 0; functions[chosen]; chosen++) {
    static int size, leaps;
    for (leaps = 0, size = ABOVE; size > 3 * PAGE; size -= 208) {
      ucontext_t context;
      getcontext(&context);
      context.uc_stack = (stack_t){.ss_sp = guard, .ss_size = size};
      makecontext(&context, start, 0);
      switch (sigsetjmp(stopped, 1)) {
      case 0: setcontext(&context);
      case 2: leaps++;
      }
    }
    printf("%d ", leaps);
  }
}"""


def function(name, size, attributes=PROBED, then=""):
    return f"""define void @{name}(i64 %n) {attributes} {{
      %buffer = alloca i8, i64 {size}
      call void @use(ptr %buffer)
      {then}
      ret void
    }}\n"""


def read(text):
    return LLFrontend().read(new_context(), f"{text}\ndeclare void @use(ptr)".encode(), "test.ll")


def endless(name, size, attributes=PROBED):
    return function(name, size, attributes, then=f"call void @{name}(i64 %n)")


def leaps(definitions, names, target, folder, optimize=True):
    """For each function, from how many of the starting depths it got past the guard page."""
    listed = "".join(f"ptr @{name}, " for name in names)
    table = f"@functions = constant [{len(names) + 1} x ptr] [{listed}ptr null]"
    assembly = Build(target, optimize, check=True).compile_module(read(definitions + table))
    printed = output_of(target, folder, {"a.s": assembly, "main.c": HARNESS})
    return [int(number) for number in printed.split()]


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
def test_each_size_of_frame(target, optimize, tmp_path):
    names = [f"f{number}" for number in range(len(SIZES))]
    text = "".join(map(endless, names, SIZES)) + endless("unprobed", 9000, "")
    *probed, unprobed = leaps(text, [*names, "unprobed"], target, tmp_path, optimize)
    assert probed == [0] * len(SIZES) and unprobed > 0


def test_the_size_of_the_guard(tmp_path):
    text = endless("f", 9000, f'{PROBED} "stack-probe-size"="65536"')
    assert leaps(text, ["f"], "x86_64", tmp_path) != [0]


def test_inlining_does_not_lose_the_probes(tmp_path):
    private = function("g", 9000).replace("define", "define internal")
    caller = function("f", 8, "", then="call void @g(i64 0)\ncall void @f(i64 0)")
    assert leaps(caller + private, ["f"], "x86_64", tmp_path) == [0]


def test_it_is_written_back():
    assert PROBED in emit(new_context(), read(function("f", 8)), "ll")
