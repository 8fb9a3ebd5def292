"""Address arithmetic moves into the memory operands that use it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...analysis.loops import LoopForest
from ...dialects.lir import INTERIOR, OPS, SCALES, Memory, X86Instr
from ...dialects.mach import Field, FuncOp, Symbol
from .function_pass import X86Pass, rewrite

_LEA, _ADD, _ADD_CONSTANT, _SHIFT = (OPS[n] for n in ("lea64", "add64rr", "add64ri", "shl64ri"))
_ADDRESSING = {op for op in OPS.values() if op.opcode.memory is not None}


def as_address(value: Field) -> Memory | None:
    """The address that the instruction behind `value` computes, if it is such arithmetic."""
    if type(value) is not OpResult or not isinstance(op := value.op, X86Instr):
        return None
    kind = type(op)
    if kind not in (_LEA, _ADD, _ADD_CONSTANT, _SHIFT) or op.form.registers:
        return None
    if kind is _LEA:
        return op.memory
    _, left, right = op.fields
    if kind is _ADD:
        return Memory(left, right)
    if kind is _ADD_CONSTANT:
        return Memory(left, displacement=right) if type(right) is int else None
    return Memory(None, left, 1 << right) if type(right) is int and 0 <= right <= 3 else None


def _with_base(outer: Memory, inner: Memory) -> Memory | None:
    """`outer`, with its base replaced by the sum `inner`."""
    if outer.index_register is not None:
        if _is_relative(inner):
            return None
        if inner.index_register is None:
            inner = Memory(inner.base, outer.index_register, outer.scale, inner.displacement)
        elif inner.base is None and outer.scale == 1:
            inner = inner._replace(base=outer.index_register)
        else:
            return None
    return inner.moved(outer.displacement)


def _with_index(outer: Memory, inner: Memory) -> Memory | None:
    """`outer`, with its index replaced by the sum `inner`."""
    base, index, scale, displacement = inner
    if index is None:
        base, index, scale = None, base, 1
    scale *= outer.scale
    if base is not None or scale not in SCALES:
        return None
    if not isinstance(index, SSAValue) or not isinstance(displacement, int):
        return None
    return outer._replace(index_register=index, scale=scale).moved(displacement * outer.scale)


def _is_relative(memory: Memory) -> bool:
    no_register = memory.base is None and memory.index_register is None
    return no_register and isinstance(memory.displacement, Symbol)


class FoldAddress(RewritePattern):
    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self.addresses_only: dict[SSAValue, bool] = {}

    @cached_property
    def loops(self) -> LoopForest:
        return LoopForest(self.function.body)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, X86Instr) or not op.operands:
            return
        while found := self.fold(op):
            value, op.memory = found
            rewriter.notify_op_modified(op)
            if value.first_use is None:
                rewriter.erase(value.op)

    def fold(self, op: X86Instr) -> tuple[OpResult, Memory] | None:
        outer = op.memory
        for part, merge in ((outer.base, _with_base), (outer.index_register, _with_index)):
            inner = as_address(part)
            if inner is not None and (merged := merge(outer, inner)):
                value = cast(OpResult, part)
                if self.pays(value, op):
                    return value, merged
        return None

    def pays(self, value: OpResult, user: X86Instr) -> bool:
        """Whether folding needs no more registers in a loop than `value` does."""
        source = value.op
        if not source.operands or value.type == INTERIOR:
            return True
        if value not in self.addresses_only:
            self.addresses_only[value] = all(
                _only_addresses(u.operation, value) for u in value.uses
            )
        if not self.addresses_only[value]:
            return False
        if source.parent is user.parent:
            return True
        return self.loops.loop_of(source.parent) is self.loops.loop_of(user.parent)


def _only_addresses(op: Operation, value: SSAValue) -> bool:
    if not isinstance(op, X86Instr) or op.opcode.memory is None:
        return False
    return op.operands.count(value) == op.memory.count(value)


@dataclass(frozen=True)
class FoldAddresses(X86Pass):
    """Fold `lea`, additions and small shifts into the addresses that use them.

    Arithmetic stays where its result is needed anyway, or where it stands outside its user's loop.
    """

    name = "lir-fold-addresses"

    def run(self, function: FuncOp) -> None:
        rewrite(function, _ADDRESSING, FoldAddress(function))
