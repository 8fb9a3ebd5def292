"""Runs programs on tensors with a `malloc` that counts, and with MLIR."""

from pathlib import Path

from . import mlir

_LIBRARIES = (
    mlir.RUNNER_LIBRARY,
    mlir.RUNNER_LIBRARY.replace("c_runner", "float16"),
    f"-Wl,-rpath,{Path(mlir.RUNNER_LIBRARY).parent}",
)
_BUFFERIZE = (
    "--lower-affine",
    "--convert-elementwise-to-linalg",
    # Without the last option, MLIR overwrites a slice while it still reads one that overlaps.
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "copy-before-write",
)
_CALLER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void *__real_malloc(size_t);
static long allocated, freed;
/* Nothing is ever reused, so a second free shows. So do garbage, and a write past the end. */
void *__wrap_malloc(size_t size) {
  size_t *block = __real_malloc(size + 24);
  block[0] = size, block[1] = 1, allocated++;
  return memset(block + 2, 0x55, size + 8);
}
void __wrap_free(char *data) {
  size_t *block = (size_t *)data - 2;
  if (block[1] != 1 || data[block[0]] != 0x55) abort();
  memset(data, 0x66, block[0]), block[1] = 0, freed++;
}
void print_integer(long x) { printf("%ld ", x); }
void print_float(double x) { x != x ? printf("nan ") : printf("%a ", x); }
void end_line(void) { printf("| %ld %ld\n", allocated, allocated - freed), allocated = freed = 0; }
void test(void);
int main(void) { test(); }
"""


class Outcome:
    def __init__(self, line):
        self.printed, counts = (each.strip() for each in line.split("|"))
        self.allocated, self.leaked = map(int, counts.split())


def outcomes(assembly, folder, target=None):
    """One for each case of an `mlir.program`."""
    flags = ["-Wl,--wrap=malloc,--wrap=free"]
    return [Outcome(each) for each in mlir.lines_of(assembly, folder, target, _CALLER, flags)]


def printed_by_mlir(text, folder, first=()):
    low = mlir.in_form(text, "llvm", [*first, *_BUFFERIZE])
    return mlir.lines_of(mlir.by_mlir(low), folder, libraries=_LIBRARIES)


def assert_right_and_freed(names, expected, found):
    mlir.assert_agree(names, expected, [each.printed for each in found])
    leaks = {name: each.leaked for name, each in zip(names, found, strict=True) if each.leaked}
    assert not leaks
