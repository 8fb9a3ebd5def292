"""Ranges and known bits of machine code's registers. Only RV64's instructions have a meaning here.

`rv.values` answers for SSA values. For other registers the same transfer functions run forwards
over the blocks, each of which starts with what holds of its live registers on every edge into it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from heapq import heappop, heappush
from typing import TypeAlias

from xdsl.ir import Block, SSAValue

from ...dialects import mach, rv
from ...dialects.mach import DEF, UNDEF, Field, FuncOp, Instr, Reg, RegClass
from ..bits import KnownBits
from ..facts import Facts, narrowed
from ..folding import NEGATED, SWAPPED
from ..liveness import Liveness, instructions_of
from ..ranges import Range
from ..rv.code import MachineCode, is_integer
from ..rv.semantics import CONDITIONS
from ..rv.values import ANY, Values, transfer

_State: TypeAlias = dict[Reg, Facts]
"""By a register without flags. Nothing is known of one that is left out."""

_EXACT_ROUNDS = 3
_LOWER_BOUNDS = (0, -1 << 31, -1 << 63)
_UPPER_BOUNDS = tuple((1 << bits) - 1 for bits in (8, 16, 31, 32, 63))
_PHYSICAL = re.compile(r"x\d+")


def _plain(register: Reg) -> Reg:
    return Reg(register.name, 0, register.reg_class)


def _holds_integer(register: Reg) -> bool:
    if isinstance(register.name, str):
        return _PHYSICAL.fullmatch(register.name) is not None
    return register.sub is None and rv.class_members(register.reg_class or "") is not None


def _widened(old: Facts, new: Facts) -> Facts:
    """`new` includes `old`. Whatever has moved is given up at once, so that loops settle soon."""
    _, low, high = new.range
    if low < old.range.low:
        low = next(bound for bound in _LOWER_BOUNDS if bound <= low)
    if high > old.range.high:
        high = next(bound for bound in _UPPER_BOUNDS if bound >= high)
    lost = (old.bits.zeros ^ new.bits.zeros) | (old.bits.ones ^ new.bits.ones)
    kept = (lost & -lost) - 1
    return Facts(Range(64, low, high), KnownBits(64, new.bits.zeros & kept, new.bits.ones & kept))


class MachineFacts:
    def __init__(self, function: FuncOp) -> None:
        self._function = function
        self._has_meaning = function.target.data == rv.TARGET
        self._values = Values(MachineCode())

    def of(self, value: SSAValue, block: Block | None) -> Facts:
        if self._has_meaning and is_integer(value):
            return self._values.at(value, block)
        return self._unknown(value)

    def read_by(self, op: Instr, field: Field) -> Facts:
        if isinstance(field, SSAValue):
            return self.of(field, op.parent)
        if isinstance(field, int):
            return Facts.of(field, 64)
        if self._has_meaning and isinstance(field, Reg) and _holds_integer(field):
            return self._read(self._operands.get(op, {}), op, field)
        return self._unknown(field)

    def written_by(self, op: Instr) -> Facts:
        defined = op.field(0) if op.form.explicit_defs else None
        if isinstance(defined, SSAValue):
            return self.of(defined, None)
        if self._has_meaning and isinstance(defined, Reg) and _holds_integer(defined):
            return self._result(self._operands.get(op, {}), op)
        return self._unknown(defined)

    def _unknown(self, field: Field) -> Facts:
        """As wide as the field's class, where it has one."""
        type_ = field.type if isinstance(field, SSAValue) else None
        name = type_.data if isinstance(type_, RegClass) else None
        name = field.reg_class if isinstance(field, Reg) else name
        table = mach.register_table(self._function.target.data)
        found = table and table.register_class(name)
        return Facts.unknown(found.bits if found and found.bits else 64)

    def _read(self, state: _State, op: Instr, field: Field) -> Facts:
        if isinstance(field, Reg):
            if rv.is_zero(field):
                return Facts.of(0, 64)
            return ANY if field.sub or field.flags & UNDEF else state.get(_plain(field), ANY)
        if isinstance(field, SSAValue) and is_integer(field):
            return self.of(field, op.parent)
        return Facts.of(field, 64) if isinstance(field, int) else ANY

    def _sources(self, state: _State, op: Instr) -> list[Facts]:
        fields = op.flagged_fields[op.opcode.def_count : op.form.explicit_count]
        return [self._read(state, op, field) for field in fields]

    def _result(self, state: _State, op: Instr) -> Facts:
        if type(op) is not mach.COPY and not isinstance(op.opcode, rv.RVOpcode):
            return ANY
        return transfer(op.name.partition(".")[2], *self._sources(state, op))

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self._function, slots=False)

    def _step(self, state: _State, op: Instr) -> None:
        form, accesses = op.form, self._liveness.accesses
        defined = op.field(0) if form.explicit_defs else None
        is_tracked = isinstance(defined, Reg) and _holds_integer(defined)
        result = self._result(state, op) if is_tracked else ANY
        for register in form.registers:
            if register.flags & DEF:
                state.pop(_plain(register), None)
                for name in _PHYSICAL.findall(str(register.name)):  # A pair, or a part.
                    state.pop(Reg(name), None)
        if form.clobbers:
            lost = accesses[op].writes
            for register in [each for each in state if lost.intersection(accesses.places(each))]:
                del state[register]
        if isinstance(defined, Reg) and result != ANY:
            state[_plain(defined)] = result

    def _along_edges(self, state: _State, op: Instr) -> Iterator[tuple[Block, _State]]:
        """What each edge that can be taken knows."""
        test = CONDITIONS.get(op.name.removeprefix("rv."))
        for position, target in enumerate(op.successors):
            known: dict[Reg, Facts | None] = {**state}
            if test is not None:
                holds = NEGATED[test] if position else test
                left, right = self._sources(state, op)
                sides = narrowed(holds, left, right), narrowed(SWAPPED[holds], right, left)
                if None in sides:
                    continue
                for field, facts in zip(op.fields, sides, strict=False):
                    if isinstance(field, Reg) and _holds_integer(field):
                        known[_plain(field)] = facts
            live, places = self._liveness.live_in[target], self._liveness.accesses.places
            yield target, {r: f for r, f in known.items() if f and live.intersection(places(r))}

    def _solve(self) -> dict[Block, _State]:
        cfg = self._liveness.cfg
        entering: dict[Block, _State] = {cfg.entry: {}} if cfg.blocks else {}
        rounds = Counter[Block]()
        pending = [0] * len(entering)
        while pending:
            node = heappop(pending)
            if pending and pending[0] == node:
                continue
            state = dict(entering[cfg.blocks[node]])
            ops = instructions_of(cfg.blocks[node])
            for op in ops:
                self._step(state, op)
            # An exception or an `asm goto` leaves from the middle of its block.
            is_exact = type(ops[-1]) is not mach.LEAVE
            for target, new in self._along_edges(state if is_exact else {}, ops[-1]):
                if (old := entering.get(target)) is not None:
                    new = {r: facts.join(new[r]) for r, facts in old.items() if r in new}
                    if new == old:
                        continue
                    rounds[target] += cfg.number[target] <= node
                    if cfg.number[target] <= node and rounds[target] > _EXACT_ROUNDS:
                        new = {r: _widened(old[r], facts) for r, facts in new.items()}
                entering[target] = new
                heappush(pending, cfg.number[target])
        return entering

    @cached_property
    def _operands(self) -> dict[Instr, _State]:
        """For each instruction, what holds before it of the registers that it names."""
        found: dict[Instr, _State] = {}
        for block, state in self._solve().items():
            for op in instructions_of(block):
                named = map(_plain, op.form.registers)
                found[op] = {each: state[each] for each in named if each in state}
                self._step(state, op)
        return found
