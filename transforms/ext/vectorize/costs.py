"""What code costs, in simple instructions.

Vector code is priced by trial: a copy of it is legalised in a function of its own, and what that
leaves is counted. So the price holds each conversion, shuffle and scalar that a CPU needs.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector
from ....dialects.interfaces import CONSTANT, OFFSET
from ....ir import operands_of, ops_of
from ....rewriting import Rewriter, apply_once
from ....rewriting.monitor import monitored_by
from ....rewriting.rewriter import made_current
from ...ssa.dce import EraseDeadOp
from ..library import Library
from ..vectors.splitting import split_for_unit
from ..vectors.unit import VectorUnit, vector_types

_SLOW = {
    **dict.fromkeys(("sdiv", "udiv", "srem", "urem"), 12),
    **dict.fromkeys(("fdiv", "sqrt"), 6),
    **dict.fromkeys(("call", "frem"), 40),
}
_FREE = (llvm.TruncOp, llvm.UndefOp, ext.FreezeOp, llvm.PtrToIntOp, llvm.IntToPtrOp)
_SPILL = 2


def cost_of(op: Operation, unit: VectorUnit) -> int:
    name = op.intrinsic.value if type(op) is ext.IntrinsicOp else op.name.partition(".")[2]
    if vector_types(op):
        return 0 if type(op) is llvm.UndefOp else max(unit.cost(op), _SLOW.get(name, 0))
    if CONSTANT[type(op)] or OFFSET[type(op)] or type(op) in _FREE:
        return 0
    is_part_of_load = (
        type(op) in (llvm.ZExtOp, llvm.SExtOp) and type(op.operands[0].owner) is llvm.LoadOp
    )
    return 0 if is_part_of_load else _SLOW.get(name, 1)


class Price(NamedTuple):
    cost: int
    registers: int
    """The most vectors that are alive at once."""


def price_of(blocks: list[Block], priced: Block, unit: VectorUnit) -> Price:
    """Of one of these new blocks, which make a whole function."""
    type_ = llvm.LLVMFunctionType(blocks[0].arg_types, None)
    function = build.function("trial", type_, body=Region(blocks))
    with monitored_by(None), made_current(Rewriter()):
        split_for_unit(function, unit, Library(ModuleOp([function])))
        apply_once([EraseDeadOp()], reversed(ops_of(priced)))
    *ops, end = ops_of(priced)
    alive = set(filter(_needs_register, operands_of(end)))
    alive.update(
        each
        for op in ops
        for each in operands_of(op)
        if _needs_register(each) and each.owner is not priced and each.owner.parent is not priced
    )
    most = len(alive)
    for op in reversed(ops):
        alive.difference_update(op.results)
        alive.update(filter(_needs_register, operands_of(op)))
        most = max(most, len(alive))
    spills = _SPILL * max(0, most - unit.register_count)
    return Price(sum(cost_of(op, unit) for op in ops) + spills, most)


def _needs_register(value: SSAValue) -> bool:
    """A constant can be read again."""
    return is_vector(value.type) and type(value.owner) is not ext.VectorConstantOp
