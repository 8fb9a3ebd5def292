"""The address of a dynamic `alloca` stays what it was when the stack pointer moves on."""

import pytest
from support import mlir
from support.native import each_target

TWO_SLOTS = """
llvm.func @set(!llvm.ptr, i64)
llvm.func @two(%n: i64, %x: i64, %y: i64) -> i64 {
  %a = llvm.alloca %n x i64 : (i64) -> !llvm.ptr
  llvm.call @set(%a, %x) : (!llvm.ptr, i64) -> ()
  %b = llvm.alloca %n x i64 : (i64) -> !llvm.ptr
  llvm.call @set(%b, %y) : (!llvm.ptr, i64) -> ()
  %first = llvm.load %a : !llvm.ptr -> i64
  llvm.call @set(%a, %n) : (!llvm.ptr, i64) -> ()
  %second = llvm.load %b : !llvm.ptr -> i64
  %difference = llvm.sub %first, %second : i64
  llvm.return %difference : i64
}"""
CALLER = r"""
#include <stdio.h>
void set(long *slot, long value) { *slot = value; }
long two(long, long, long);
int main(void) { printf("%ld", two(3, 50, 8)); }
"""


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
def test_two_slots(target, optimize, tmp_path):
    assembly = mlir.by_command(TWO_SLOTS, tmp_path, target, optimize)
    assert mlir.lines_of(assembly, tmp_path, target, CALLER) == ["42"]
