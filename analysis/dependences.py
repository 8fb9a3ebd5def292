"""Which instructions of a MIR function must keep their order."""

from __future__ import annotations

from itertools import product

from ..dialects.mach import DEAD, DEF, FuncOp, Instr, MemoryOperand
from .mir.accesses import MIRAccessTable, is_debug, register_fields
from .mir.aliasing import OperandAliasing


def _accesses(op: Instr) -> list[MemoryOperand]:
    """Its memory operands, and one that promises nothing if they leave out some of what it does."""
    behaviour, found = op.behaviour, op.memory_operands
    loads, stores = any(each.loads for each in found), any(each.stores for each in found)
    is_opaque = behaviour.is_pinned and behaviour.is_ordered
    if is_opaque or (behaviour.loads and not loads) or (behaviour.stores and not stores):
        found.append(MemoryOperand(behaviour.loads, behaviour.stores))
    return found


class Dependences:
    """It reads instructions as they are when it is asked, so it stays right while they change.

    Two addresses are compared within one turn of any loop.
    """

    def __init__(self, function: FuncOp) -> None:
        self.aliasing = OperandAliasing(function)
        self._table = MIRAccessTable(function)

    def may_alias(self, first: Instr, second: Instr) -> bool:
        """Whether the two may touch the same byte."""
        pairs = product(_accesses(first), _accesses(second))
        return any(self.aliasing.may_overlap(*pair) for pair in pairs)

    def through_memory(self, first: Instr, second: Instr) -> bool:
        """Whether one may write what the other touches. An ordered access may do so to any."""
        ours, theirs = (
            [each for each in _accesses(op) if not self.aliasing.is_invariant(each)]
            for op in (first, second)
        )
        if ours and theirs and (first.behaviour.is_ordered or second.behaviour.is_ordered):
            return True
        pairs = product(ours, theirs)
        return any((a.stores or b.stores) and self.aliasing.may_overlap(a, b) for a, b in pairs)

    def through_registers(self, first: Instr, second: Instr) -> bool:
        """Whether one writes a register that the other reads, or writes for someone to read."""
        if {*first.results} & {*second.operands} or {*second.results} & {*first.operands}:
            return True  # Even a debug instruction must follow the value that it shows.
        ours, theirs = self._table[first], self._table[second]
        conflicts = ours.writes & theirs.reads | theirs.writes & ours.reads
        conflicts |= ours.writes & self._used_results(second)
        conflicts |= theirs.writes & self._used_results(first)
        return not conflicts <= self._table.file.steady

    def _used_results(self, op: Instr) -> set[int]:
        used = (each for each, entry in register_fields(op) if entry.flags & (DEF | DEAD) == DEF)
        return {place for each in used for place in self._table.places(each)}

    def is_barrier(self, op: Instr) -> bool:
        """Nothing may pass it: it is pinned, or writes a register such as `sp` or `exec`."""
        if is_debug(op):
            return False
        file = self._table.file
        return op.behaviour.is_pinned or bool(self._table[op].writes & file.reserved - file.steady)

    def can_swap(self, first: Instr, second: Instr) -> bool:
        """Whether the two, if they were neighbours, could change places."""
        return not (
            self.is_barrier(first)
            or self.is_barrier(second)
            or self.through_registers(first, second)
            or self.through_memory(first, second)
        )

    def can_move(self, op: Instr, before: Instr) -> bool:
        """Whether `op` could stand right before another instruction of its block."""
        passed = _between(op.next_op, before)
        if passed is None:
            passed = _between(before, op)
        return passed is not None and all(self.can_swap(op, other) for other in passed)


def _between(start: object, end: Instr) -> list[Instr] | None:
    """From `start` up to `end`, or None if that does not follow it."""
    ops: list[Instr] = []
    while isinstance(start, Instr) and start is not end:
        ops.append(start)
        start = start.next_op
    return ops if start is end else None
