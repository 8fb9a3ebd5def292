"""Possible and demanded bits are worked out on demand, so any value may be asked about first."""

from itertools import permutations

import pytest
from lowerdeck.analysis.cfg import CFG
from lowerdeck.analysis.demanded_bits import DemandedBits, PossibleBits
from lowerdeck.ir import ops_under
from lowerdeck.plugins.names import new_context
from xdsl.parser import Parser

LOOP = """
llvm.func @f(%x: i32, %again: i1) -> i8 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %four = llvm.mlir.constant(4 : i32) : i32
  %mask = llvm.mlir.constant(15 : i32) : i32
  %start = llvm.and %x, %four : i32
  llvm.br ^loop(%start : i32)
^loop(%state: i32):
  %sum = llvm.add %state, %one : i32
  %next = llvm.and %sum, %mask : i32
  llvm.cond_br %again, ^loop(%next : i32), ^exit(%sum : i32)
^exit(%last: i32):
  %high = llvm.lshr %last, %four : i32
  %byte = llvm.trunc %high : i32 to i8
  llvm.return %byte : i8
}
"""
POSSIBLE = {"start": 0x4, "state": 0xFF, "sum": 0x1FF, "next": 0xF, "high": 0x1F}
DEMANDED = {"start": 0xFFF, "state": 0xFFF, "sum": 0xFFF, "last": 0xFF0, "high": 0xFF}


@pytest.mark.parametrize(
    ("analyse", "expected"), [(PossibleBits, POSSIBLE), (lambda _: DemandedBits(), DEMANDED)]
)
def test_the_order_of_the_questions_does_not_matter(analyse, expected):
    (function,) = Parser(new_context(), LOOP).parse_module().ops
    values = [result for op in ops_under(function) for result in op.results]
    values += [argument for block in function.body.blocks for argument in block.args]
    named = {value.name_hint: value for value in values}
    for order in permutations(expected):
        bits = analyse(CFG(function.body))
        assert {name: bits.of(named[name]) for name in order} == expected
