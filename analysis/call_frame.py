"""Where the caller's frame and registers are, before each instruction of a finished function.

The answer is read off the code itself, so no pass has to keep a description in step with it. The
analysis follows the few registers that address the frame as distances from the *canonical frame
address* (CFA), the stack pointer at the call. A preserved register is saved from its first store
to the frame until the stack pointer rises above that place.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from xdsl.ir import Block, Operation

from ..dialects import mach
from ..dialects.mach import DEF, FuncOp, Instr, Machine, once_per_form
from ..dialects.mach.frame_steps import FrameStep, RegisterSum, Store, Sum
from ..ir import blocks_of, successors_of
from .liveness import instructions_of
from .registers import register_file


class Row(NamedTuple):
    """The CFA is `base + offset`. Without a base, it cannot be found."""

    base: str | None
    offset: int
    saved: Mapping[str, int]
    """The distance from the CFA of each register that is saved."""


_UNREACHED: Mapping[Operation, Row] = {}


@dataclass(slots=True)
class _State:
    distances: dict[str, int]
    """From the CFA, of the address in each register."""
    saved: dict[str, int]
    numbers: dict[str, int]
    """The constants in registers, which last to the end of the block."""

    def copy(self) -> _State:
        return _State(dict(self.distances), dict(self.saved), {})

    def shared_with(self, other: _State) -> _State:
        distances = _common(self.distances, other.distances)
        return _State(distances, _common(self.saved, other.saved), {})


def _common(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    return {name: number for name, number in first.items() if second.get(name) == number}


class _Change(NamedTuple):
    steps: Sequence[FrameStep]
    spoiled: frozenset[str]
    """The followed registers that it writes in some other way."""


class _Effect(NamedTuple):
    written: frozenset[str]
    change: _Change | None


def _effect_of(machine: Machine, bases: Sequence[str], op: Instr) -> _Effect:
    steps = [
        step
        for step in machine.frame_steps(op)
        if (step.base if isinstance(step, Store) else step.result) in bases
    ]
    written = {str(each.name) for each in op.form.registers if each.flags & DEF}
    if op.form.clobbers:
        written.update(machine.frame_scratch, filter(None, [machine.return_address]))
    if not steps and written.isdisjoint(bases):
        return _Effect(frozenset(written), None)
    computed = {step.result for step in steps if not isinstance(step, Store)}
    return _Effect(frozenset(written), _Change(steps, frozenset(bases) & (written - computed)))


@cache
def _effects(machine: Machine, bases: tuple[str, ...]) -> Callable[[Instr], _Effect]:
    return once_per_form(partial(_effect_of, machine, bases))


class _Code(NamedTuple):
    """What matters of a block."""

    first: Instr
    changes: list[tuple[Instr, _Change]]
    successors: Sequence[Block]


class CallFrame:
    def __init__(self, function: FuncOp) -> None:
        file = register_file(function)
        self._machine = machine = file.machine
        has_frame_pointer = machine.frame_pointer in machine.closed_registers(function)
        preferred = [machine.frame_pointer] if has_frame_pointer else []
        self._bases = (*preferred, machine.stack_pointer, *machine.frame_scratch)
        """In order of preference."""
        self._written: set[str] = set()
        self._effect_of = _effects(machine, self._bases)
        blocks = blocks_of(function.body)
        self._code = {block: self._read(block) for block in blocks}
        self._guarded = self._written.intersection(file.preserved(function))
        """A store of any other preserved register is no save: the value is still in place."""
        entry = _State({machine.stack_pointer: -machine.pushed_by_call}, {}, {})
        self.on_entry = self._row(entry)
        self.rows: dict[Block, Mapping[Operation, Row]] = dict.fromkeys(self._code, _UNREACHED)
        """In the order of the code: before the first instruction of each reachable block, and
        wherever the row may change."""
        self._solve(blocks[0], entry)

    def _read(self, block: Block) -> _Code:
        ops = instructions_of(block)
        changes: list[tuple[Instr, _Change]] = []
        for op in ops:
            written, change = self._effect_of(op)
            self._written |= written
            if change is not None:
                changes.append((op, change))
        return _Code(ops[0], changes, successors_of(ops[-1]))

    def _solve(self, first: Block, entry: _State) -> None:
        """A state only ever loses facts, so each block is visited a few times at most.

        Blocks share a state, and its row, until an instruction changes it.
        """
        states, pending = {first: (entry, self.on_entry)}, [first]
        while pending:
            block = pending.pop()
            code = self._code[block]
            state, row = states[block]
            rows = self.rows[block] = {code.first: row}
            if code.changes:
                state, row = self._run(code.changes, state, row, rows)
            for target in code.successors:
                known, _ = states.get(target, (None, None))
                if known is None:
                    states[target] = state, row
                elif known is not state and (joined := known.shared_with(state)) != known:
                    states[target] = joined, self._row(joined)
                else:
                    continue
                pending.append(target)

    def _run(
        self,
        changes: Sequence[tuple[Instr, _Change]],
        given: _State,
        row: Row,
        rows: dict[Operation, Row],
    ) -> tuple[_State, Row]:
        state = given
        for op, change in changes:
            if not self._matters(change, state):
                continue
            before = dict(state.distances)
            state = given.copy() if state is given else state
            self._apply(change, state)
            row = self._row(state)
            is_standing = row.base is not None and before.get(row.base) == -row.offset
            if is_standing and self._machine.stack_pointer in change.spoiled:
                rows[op] = row  # The op may be a loop that moves the stack pointer many times.
            if (following := op.next_op) is not None:
                rows[following] = row
        state.numbers.clear()
        return state, row

    def _matters(self, change: _Change, state: _State) -> bool:
        """Most calls and most stores to the frame do not."""
        for step in change.steps:
            if type(step) is not Store or step.register in self._guarded:
                return True
        return not change.spoiled.isdisjoint((*state.distances, *state.numbers))

    def _row(self, state: _State) -> Row:
        for base in self._bases:
            if base in state.distances:
                return Row(base, -state.distances[base], dict(state.saved))
        return Row(None, 0, {})

    def _apply(self, change: _Change, state: _State) -> None:
        distances, numbers = state.distances, state.numbers
        for step in change.steps:
            if isinstance(step, Store):
                if step.register in self._guarded and step.base in distances:
                    state.saved.setdefault(step.register, distances[step.base] + step.offset)
                continue
            distance = _distance_of(step, state)
            distances.pop(step.result, None)
            numbers.pop(step.result, None)
            if distance is not None:
                distances[step.result] = distance
            elif isinstance(step, Sum) and step.base is None:
                numbers[step.result] = step.amount
        for register in change.spoiled:
            distances.pop(register, None)
            numbers.pop(register, None)
        if (top := distances.get(self._machine.stack_pointer)) is not None:
            state.saved = {name: at for name, at in state.saved.items() if at >= top}


def _distance_of(step: Sum | RegisterSum, state: _State) -> int | None:
    if step.base is None or (base := state.distances.get(step.base)) is None:
        return None
    if isinstance(step, Sum):
        return base + step.amount
    addend = state.numbers.get(step.addend)
    return None if addend is None else base + step.sign * addend


def is_described(function: FuncOp) -> bool:
    """Code of another convention has a runtime that walks its frames in its own way."""
    return mach.CONVENTION not in function.attributes and function.body.first_block is not None
