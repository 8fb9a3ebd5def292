"""The corners of the System V ABI, in one C program that GCC compiles too."""

import pytest
from lowerdeck.plugins.building import Build
from support import need, run

LIBRARY = "_Thread_local int theirs[4] = {1, 2};"
PROGRAM = r"""
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#define OUT_OF_LINE __attribute__((noinline))

extern _Thread_local int theirs[4];
static _Thread_local long ours[3] = {1, 2, 3};
extern int absent(void) __attribute__((weak));
int rax = 1, byte = 2;  /* Words of Intel's syntax. */

struct large { long items[5]; };
struct mixed { double real; int whole; };

OUT_OF_LINE struct large changed(struct large copy, int i, struct mixed by) {
    copy.items[i] += by.real + by.whole;
    return copy;
}

/* Ten pairs fill both kinds of register, and go on to the stack. */
OUT_OF_LINE double folded(int pairs, double total, ...) {
    va_list list;
    va_start(list, total);
    while (pairs--) {
        total += va_arg(list, double);
        total *= va_arg(list, int);
    }
    struct mixed last = va_arg(list, struct mixed);
    va_end(list);
    return total + last.real + last.whole;
}

/* The stack pointer moves around calls that pass arguments on the stack. */
OUT_OF_LINE int grown(int n) {
    int total = 0;
    for (int rows = 1; rows < n; rows++) {
        int table[rows][n];
        _Alignas(64) char aligned[3];
        for (int i = 0; i < rows * n; i++) table[i / n][i % n] = i;
        total += snprintf(aligned, 3, "%d%d%d%d%d%d", 1, 2, 3, 4, 5, rows);
        total += table[rows - 1][n - 1] + (uintptr_t)aligned % 64;
    }
    return total;
}

int main(int one, char **arguments) {
    struct large before = {{1, 2, 3, 4, 5}}, after = changed(before, one, (struct mixed){1.5, 2});
    printf("%ld %ld\n", before.items[1], after.items[1]);
    printf("%g\n", folded(10, 1.0, 1., 1, 2., 2, 3., 1, 4., 1, 5., 1, 6., 1, 7., 1, 8., 1, 9., 3,
                          10., 2, (struct mixed){0.5, 7}));
    ours[one] += theirs[one]++;
    printf("%d %ld %d %d %d\n", grown(one + 8), ours[1], theirs[1], absent != 0, rax + byte);
}
"""


def output(source, folder):
    run("gcc", "-shared", "-fPIC", "library.c", "-o", "library.so", cwd=folder)
    run("gcc", source, folder / "library.so", "-o", "program", cwd=folder)
    return run(folder / "program").stdout


@pytest.mark.parametrize("optimize", [False, True])
def test_program_agrees_with_gcc(optimize, tmp_path):
    need("gcc", "clang-22")
    (tmp_path / "library.c").write_text(LIBRARY)
    (tmp_path / "program.c").write_text(PROGRAM)
    assembly = Build("x86_64", optimize, check=True).compile_file(tmp_path / "program.c")
    (tmp_path / "ours.s").write_text(assembly)
    assert output("ours.s", tmp_path) == output("program.c", tmp_path)
