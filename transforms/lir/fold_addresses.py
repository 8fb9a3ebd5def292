"""Address arithmetic moves into the memory operands that use it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.kept import cfg_of
from ...analysis.loops import LoopForest, loops_of
from ...dialects.lir import INTERIOR, OPS, SCALES, TARGET, Memory, X86Instr
from ...dialects.mach import VOLATILE, Field, FuncOp, Machine, Symbol
from ...ir import operands_of, users_of
from ...ir.walking import is_fed_by, ops_whose_class
from ...rewriting import Pattern, Rewriter, apply_to_fixpoint
from ..mach.stage import MachinePass

_LEA, _ADD, _ADD_CONSTANT, _SHIFT = (OPS[n] for n in ("lea64", "add64rr", "add64ri", "shl64ri"))
_ARITHMETIC = {_LEA, _ADD, _ADD_CONSTANT, _SHIFT}


@cache
def _has_address(op_class: type[Operation]) -> bool:
    return issubclass(op_class, X86Instr) and op_class.opcode.memory is not None


def _as_address(value: Field) -> Memory | None:
    """The address that the instruction behind `value` computes, if it is such arithmetic."""
    if type(value) is not OpResult or type(op := value.op) not in _ARITHMETIC:
        return None
    assert isinstance(op, X86Instr)
    if op.form.registers or VOLATILE in op.flags:
        return None
    if type(op) is _LEA:
        return op.memory
    if type(op) is _ADD:
        return Memory(op.rs1, op.rs2)
    if type(amount := op.immediate) is not int:
        return None
    if type(op) is _ADD_CONSTANT:
        return Memory(op.rs1, displacement=amount)
    return Memory(None, op.rs1, 1 << amount) if 0 <= amount <= 3 else None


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


class AddressCosts:
    """Where folding arithmetic into an address needs no more registers in a loop."""

    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self._is_only_address: dict[SSAValue, bool] = {}

    @cached_property
    def loops(self) -> LoopForest:
        return loops_of(cfg_of(self.function.body))

    def pays(self, value: OpResult, user: X86Instr) -> bool:
        source = value.op
        if not operands_of(source) or value.type == INTERIOR:
            return True
        if value not in self._is_only_address:
            self._is_only_address[value] = all(_only_addresses(op, value) for op in users_of(value))
        if not self._is_only_address[value]:
            return False
        if source.parent is user.parent:
            return True
        return self.loops.loop_of(source.parent) is self.loops.loop_of(user.parent)


def _only_addresses(op: Operation, value: SSAValue) -> bool:
    if not isinstance(op, X86Instr) or op.opcode.memory is None:
        return False
    return operands_of(op).count(value) == op.memory.count(value)


@dataclass(eq=False, repr=False)
class _FoldIntoAddress(Pattern):
    costs: AddressCosts

    def accepts(self, op_class: type[Operation]) -> bool:
        return _has_address(op_class)

    def fold(self, op: X86Instr, part: Field, merged: Memory | None, rewriter: Rewriter) -> None:
        """Give `op` the address `merged`, which does without `part`, if that pays."""
        assert isinstance(part, OpResult)
        if merged is not None and self.costs.pays(part, op):
            op.memory = merged
            rewriter.notify_op_modified(op)
            if part.first_use is None:
                rewriter.erase(part.op)


class FoldIntoBase(_FoldIntoAddress):
    """With `p = a + 4 * i`, the address `[p + 8]` is `[a + 4 * i + 8]`."""

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if (inner := _as_address(base := op.base)) is not None:
            self.fold(op, base, _with_base(op.memory, inner), rewriter)


class FoldIntoIndex(_FoldIntoAddress):
    """With `j = i + 1`, the address `[a + 4 * j]` is `[a + 4 * i + 4]`."""

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if (inner := _as_address(index := op.index)) is not None:
            self.fold(op, index, _with_index(op.memory, inner), rewriter)


class FoldAddresses(MachinePass):
    """Fold `lea`, additions and small shifts into the addresses that use them.

    Arithmetic stays where its result is needed anyway, or where it stands outside its user's loop.
    """

    name = "lir-fold-addresses"
    target = TARGET
    patterns = (FoldIntoBase, FoldIntoIndex)

    def run(self, function: FuncOp, machine: Machine) -> None:
        accesses = ops_whose_class(function.body, _has_address)
        if users := [op for op in accesses if is_fed_by(op, _ARITHMETIC)]:
            costs = AddressCosts(function)
            apply_to_fixpoint([FoldIntoBase(costs), FoldIntoIndex(costs)], users)
