"""Pairs of instructions that AArch64 can do as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.ir import Operation, SSAValue

from ...dialects import a64, mach
from ...dialects.a64.immediates import is_offset, is_pair_offset
from ...dialects.mach import Effect, Field, Flow, Instr, Reg, Slot
from ...dialects.mach.machine import Machine
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .neon import fusion
from .registers import as_read, read_by, written_by

_WINDOW = 24
"""How many instructions ahead a partner is looked for."""

_PLAIN_ACCESSES = tuple(kind for kind, forms in a64.ACCESSES.items() if kind is forms.plain)
_MEMORY = {*a64.ACCESSES, a64.LD1R}
_SIGNS = {a64.ADD[64]: 1, a64.SUB[64]: -1}


@dataclass(frozen=True)
class _Access:
    """A load or a store at a constant offset from a register."""

    forms: a64.Access
    values: tuple[Field, ...]
    base: Field
    offset: int

    @staticmethod
    def of(op: Instr) -> _Access | None:
        forms = a64.ACCESSES.get(type(op))
        if forms is None or type(op) is not forms.plain or op.flags:
            return None
        *values, base, offset = op.fields
        if (
            len(op.opcode.kinds) < len(op.form.data)
            or type(offset) is not int
            or type(base) is Slot
        ):
            return None
        return _Access(forms, tuple(map(as_read, values)), as_read(base), offset)

    def stepping(self, step: int, is_before: bool) -> Instr | None:
        size = self.forms.size
        fits = -256 <= step < 256 if len(self.values) == 1 else is_pair_offset(step, size)
        if not fits or self.base in self.values:
            return None
        kind = self.forms.pre if is_before else self.forms.post
        first = (*self.values, self.base) if self.forms.is_load else (self.base, *self.values)
        return kind(*first, self.base, step)

    def reaches(self, offset: int) -> bool:
        return (is_offset if len(self.values) == 1 else is_pair_offset)(offset, self.forms.size)

    def paired_with(self, other: _Access) -> _Access | None:
        """The one access that does both, if they are neighbours."""
        pair = self.forms.pair
        if pair is None or other.forms is not self.forms or other.base != self.base:
            return None
        low, high = sorted((self, other), key=lambda access: access.offset)
        if high.offset - low.offset != pair.size or not is_pair_offset(low.offset, pair.size):
            return None
        return _Access(pair, (*low.values, *high.values), low.base, low.offset)

    def is_apart(self, other: _Access | None) -> bool:
        if other is None or other.base != self.base:
            return False
        low, high = sorted((self, other), key=lambda access: access.offset)
        return low.offset + low.forms.size * len(low.values) <= high.offset


@dataclass(frozen=True)
class _Step:
    """A constant that is added to a register in place."""

    register: Field
    amount: int

    @staticmethod
    def of(op: Instr) -> _Step | None:
        if type(op) in _SIGNS:
            result, source, amount, *_ = op.fields
            if type(amount) is int and as_read(result) == as_read(source):
                return _Step(as_read(result), amount * _SIGNS[type(op)])
        return None


def _following(op: Instr) -> Iterator[Instr]:
    for _ in range(_WINDOW):
        op = cast(Instr, op.next_op)
        if op.opcode.flow is not Flow.NEXT or type(op) in (a64.BARRIER, mach.ASM):
            return
        yield op


def _next_mention(op: Instr, register: Field) -> Instr | None:
    """The next op that reads or writes a physical register, if a step of it can move that far."""
    if type(register) is not Reg:
        return None
    for other in _following(op):
        if register in read_by(other) or register in written_by(other):
            return other
        if register == a64.SP and type(other) in _MEMORY:
            break  # It may reach the frame through another register.
    return None


def _may_pass(access: _Access, others: list[Instr]) -> bool:
    conflicts = (Effect.WRITE,) if access.forms.is_load else (Effect.READ, Effect.WRITE)
    return not any(
        type(op) in _MEMORY
        and (op.flags or op.opcode.effect in conflicts)
        and not access.is_apart(_Access.of(op))
        for op in others
    )


class PairAccesses(Pattern):
    """Two loads of neighbouring addresses become one at the first; two stores, at the second."""

    roots = tuple(kind for kind in _PLAIN_ACCESSES if a64.ACCESSES[kind].pair is not None)

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        first = _Access.of(op)
        if first is None or (first.forms.is_load and first.base in first.values):
            return
        passed: list[Instr] = []
        for other in _following(op):
            second = _Access.of(other)
            if second is not None and (pair := first.paired_with(second)) is not None:
                if self._can_meet(first, second, passed):
                    self._merge(op, other, pair, rewriter)
                return
            if first.base in written_by(other):
                return
            passed.append(other)

    def _can_meet(self, first: _Access, second: _Access, between: list[Instr]) -> bool:
        blocked = {register for op in between for register in written_by(op)}
        if not first.forms.is_load:
            return blocked.isdisjoint(first.values) and _may_pass(first, between)
        blocked.update(first.values, *map(read_by, between))
        return blocked.isdisjoint(second.values) and _may_pass(second, between)

    def _merge(self, first: Instr, second: Instr, pair: _Access, rewriter: Rewriter) -> None:
        merged = pair.forms.plain(*pair.values, pair.base, pair.offset)
        rewriter.insert_before(merged, first if pair.forms.is_load else second)
        values = [each for each in pair.values if isinstance(each, SSAValue)]
        for old, new in zip(values, merged.results, strict=False):
            new.name_hint = old.name_hint
            rewriter.replace_all_uses_with(old, new)
        rewriter.erase(first)
        rewriter.erase(second)


class TakeOverNextStep(Pattern):
    """A load or a store takes over the step of its base register that follows it. The accesses
    between the two then count their offsets from the new base."""

    roots = _PLAIN_ACCESSES

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        if (access := _Access.of(op)) is None:
            return
        between: dict[Instr, _Access] = {}
        other = _next_mention(op, access.base)
        while other is not None and (passed := _Access.of(other)) and access.base != a64.SP:
            if passed.base != access.base or access.base in passed.values:
                return
            if len(between) == _WINDOW:
                return
            between[other] = passed
            other = _next_mention(other, access.base)
        if other is None or (step := _Step.of(other)) is None:
            return
        if step.register != access.base or access.offset not in (0, step.amount):
            return
        merged = access.stepping(step.amount, is_before=access.offset != 0)
        if merged is None or not all(x.reaches(x.offset - step.amount) for x in between.values()):
            return
        for later, passed in between.items():
            later.set_field(len(passed.values) + 1, passed.offset - step.amount)
            rewriter.notify_op_modified(later)
        rewriter.replace(op, merged)
        rewriter.erase(other)


class SinkStepIntoAccess(Pattern):
    """The step of a register goes into the load or the store that next has it for a base."""

    roots = tuple(_SIGNS)

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        if (step := _Step.of(op)) is None or (other := _next_mention(op, step.register)) is None:
            return
        access = _Access.of(other)
        if access is None or access.base != step.register or access.offset not in (0, -step.amount):
            return
        if (merged := access.stepping(step.amount, is_before=access.offset == 0)) is not None:
            rewriter.replace(other, merged)
            rewriter.erase(op)


class Combine(MachinePass):
    """Merge neighbouring loads or stores into `ldp` or `stp`, the step of a pointer into the
    access that uses it, and two vector instructions into one that does both.

    It works on SSA form, where no reuse of a register is in the way, and on final code, where it
    also finds the frame's accesses and the steps.
    """

    name = "a64-combine"
    target = a64.TARGET
    patterns = (*fusion.PATTERNS, PairAccesses, TakeOverNextStep, SinkStepIntoAccess)

    def run(self, function: mach.FuncOp, machine: Machine) -> None:
        for patterns in ([each() for each in fusion.PATTERNS], [PairAccesses()]):
            apply_once(patterns, [op for block in function.body.blocks for op in ops_of(block)])
        # Last, since a pair can take a step but a stepping access finds no partner.
        near_steps = [op for block in function.body.blocks for op in _near_steps(ops_of(block))]
        apply_once([TakeOverNextStep(), SinkStepIntoAccess()], near_steps)


def _near_steps(ops: Sequence[Operation]) -> Sequence[Operation]:
    """Those of a block that name a register which is stepped in it."""
    steps = (_Step.of(cast(Instr, op)) for op in ops if type(op) in _SIGNS)
    stepped = {step.register for step in steps if step is not None}
    if not stepped:
        return ()
    return [op for op in ops if isinstance(op, Instr) and not stepped.isdisjoint(read_by(op))]
