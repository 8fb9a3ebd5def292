"""An executable gets only what its `main`, the linker or the C library can reach."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.frontends.ll.reachability import unreachable
from support import need, run

MAIN = "define i32 @main() {\n  call void @used()\n  ret i32 0\n}\ndeclare void @used()\n"
USED = "define void @used() {\n  ret void\n}\n"


def function(name, body="", before="", after=""):
    return f"define {before} void @{name}() {after} {{\n  {body}\n  ret void\n}}\n"


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        (function("f", "call void @g()") + function("g", "call void @f()"), {"f", "g"}),
        ("@table = global ptr @f\n" + function("f", "call void @puts()"), {"table", "f"}),
        (function("main", before="internal"), {"main"}),
        (function("f", "call void @llvm.trap() ; @nowhere"), {"f"}),
        (function("puts", "call void @f()") + function("f"), set()),
        (function("puts", before="internal"), {"puts"}),
        (function("__wrap") + function("f", "call void @nowhere()"), set()),
        (function("f", after='section ".x"') + '@v = global i8 0, section ".y"\n', set()),
        ("@a = alias void (), ptr @f\n" + function("f"), set()),
        ("@llvm.used = appending global [1 x ptr] [ptr @f]\n" + function("f"), set()),
        ('module asm "\\09jmp f"\n' + function("f"), set()),
        ('module asm ".irp n,1; jmp f\\5Cn; .endr"\n' + function("f1"), set()),
        (function("_g", 'call void asm ".include \\22calls.s\\22", ""()') + function("f"), set()),
        (function("_g", 'call void asm "call a$$b", ""()') + function("a$b"), set()),
        (function("_g", 'call void asm "call \\C3\\A9", ""()') + function('"\\C3\\A9"'), set()),
        (function("_g", 'call void asm sideeffect "call f@PLT", ""()') + function("f"), set()),
        ('@_s = global { [1 x i8], ptr, [1 x i8] } { [1 x i8] c"@", ptr @"f", [1 x i8] c"x" }\n'
         + function("f"), set()),
    ],
)  # fmt: skip
def test_what_is_left_out(text, dead):
    assert unreachable([MAIN, USED + text], lambda: {"puts"}) == [set(), dead]


def test_nothing_is_left_out_when_in_doubt():
    assert unreachable([function("f")], set) == [set()]
    assert unreachable([MAIN + USED + function("f")], lambda: None) == [set()]
    assert unreachable([MAIN + function("f"), USED + function("f")], set) == [set(), set()]


FIRST = """
#include <stdio.h>
#include <string.h>
int twice(int);
extern int allocations;
static int hidden(void) { return 1; }
int unused_here(void) { return hidden() + twice(1); }
int main(void) {
  char *volatile text = strdup("a");
  printf("%d %d\\n", twice(21), allocations > 0);
}
"""
SECOND = """
static _Alignas(16) char heap[1 << 16];
static int factor, taken;
int allocations;
__attribute__((constructor)) static void start(void) { factor = 2; }
void *malloc(unsigned long size) { allocations++; return heap + (taken += (size + 15) & -16); }
int twice(int x) { return factor * x; }
int unused_there(void) { return 3; }
int (*unused_table[])(void) = {unused_there};
"""


@pytest.fixture
def sources(tmp_path, monkeypatch):
    need("clang-22", "cc", "nm")
    monkeypatch.chdir(tmp_path)
    Path("first.c").write_text(FIRST)
    Path("second.c").write_text(SECOND)
    return ["first.c", "second.c"]


@pytest.mark.parametrize(
    ("flags", "is_whole"),
    [
        ([], False),
        (["--check"], False),
        (["-Wl,-S,-z,now"], False),
        (["-g"], True),
        (["-Wl,-S,-E"], True),
    ],
)
def test_across_files(flags, is_whole, sources):
    assert dispatch(["build", "-O0", *flags, *sources]) == 0
    assert run("./a.out").stdout == "42 1\n"
    assert run("nm", "a.out").stdout.count("unused_") == (3 if is_whole else 0)


def test_a_fault_in_unreachable_text_is_still_reported(sources, capsys):
    Path("a.ll").write_text(MAIN.replace("declare void @used()", USED) + function("f", "%x = frob"))
    assert dispatch(["build", "a.ll"]) == 1
    assert "a.ll:10:3: error: expected an instruction, found 'frob'" in capsys.readouterr().err
