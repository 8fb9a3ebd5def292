"""Where the caller's frame and registers are, before each instruction of a finished function.

The answer is read off the code itself, so no pass has to keep a description in step with it. The
analysis follows the few registers that address the frame as distances from the *canonical frame
address* (CFA), the stack pointer at the call. A preserved register is saved from its first store
to the frame until the stack pointer rises above that place.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block

from ..dialects import mach
from ..dialects.mach import DEF, FuncOp, Instr
from ..dialects.mach.frame_steps import FrameStep, RegisterSum, Store, Sum
from .cfg import successors
from .liveness import instructions_of
from .registers import register_file


class Row(NamedTuple):
    """The CFA is `base + offset`. Without a base, it cannot be found."""

    base: str | None
    offset: int
    saved: Mapping[str, int]
    """The distance from the CFA of each register that is saved."""


@dataclass
class _State:
    distances: dict[str, int]
    """From the CFA, of the address in each register."""
    saved: dict[str, int] = field(default_factory=dict[str, int])
    numbers: dict[str, int] = field(default_factory=dict[str, int])
    """The constants in registers, which last to the end of the block."""

    def copy(self) -> _State:
        return _State(dict(self.distances), dict(self.saved))

    def shared_with(self, other: _State) -> _State:
        return _State(_common(self.distances, other.distances), _common(self.saved, other.saved))


def _common(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    return {name: number for name, number in first.items() if second.get(name) == number}


class _Change(NamedTuple):
    steps: Sequence[FrameStep]
    spoiled: Sequence[str]
    """The followed registers that it writes in some other way."""


class CallFrame:
    def __init__(self, function: FuncOp) -> None:
        file = register_file(function)
        self._machine = machine = file.machine
        has_frame_pointer = machine.frame_pointer in machine.closed_registers(function)
        self._bases = [machine.frame_pointer] if has_frame_pointer else []
        """In order of preference."""
        self._bases += [machine.stack_pointer, *machine.frame_scratch]
        self._code = {block: instructions_of(block) for block in function.body.blocks}
        self._guarded = self._written().intersection(file.preserved(function))
        self._changes: dict[tuple[type[Instr], int], _Change | None] = {}
        entry = _State({machine.stack_pointer: -machine.pushed_by_call})
        self.on_entry = self._row(entry)
        self.rows: dict[Instr, Row] = {}
        """Before the first instruction of each reachable block, and wherever the row may change."""
        self._solve(function.body.blocks[0], entry)

    def _written(self) -> set[str]:
        """A store of any other preserved register is no save: the value is still in place."""
        forms = {id(op.form): op.form for ops in self._code.values() for op in ops}
        registers = (each for form in forms.values() for each in form.registers)
        written = {str(each.name) for each in registers if each.flags & DEF}
        if self._machine.return_address and any(form.clobbers for form in forms.values()):
            written.add(self._machine.return_address)
        return written

    def _solve(self, first: Block, entry: _State) -> None:
        """A state only ever loses facts, so each block is visited a few times at most.

        Blocks share a state, and its row, until an instruction changes it.
        """
        states, pending = {first: (entry, self.on_entry)}, [first]
        while pending:
            block = pending.pop()
            state, row = self._run(block, *states[block])
            for target in successors(block):
                known, _ = states.get(target, (None, None))
                if known is None:
                    states[target] = state, row
                elif known is not state and (joined := known.shared_with(state)) != known:
                    states[target] = joined, self._row(joined)
                else:
                    continue
                pending.append(target)

    def _run(self, block: Block, given: _State, row: Row) -> tuple[_State, Row]:
        state, is_new, changes = given, True, self._changes
        for op in self._code[block]:
            if is_new:
                self.rows[op] = row
            if (key := (type(op), id(op.form))) not in changes:
                changes[key] = self._change(op)
            if is_new := (change := changes[key]) is not None:
                before = dict(state.distances)
                state = given.copy() if state is given else state
                self._apply(change, state)
                row = self._row(state)
                is_standing = row.base is not None and before.get(row.base) == -row.offset
                if is_standing and self._machine.stack_pointer in change.spoiled:
                    # The op may be a loop that moves the stack pointer many times.
                    self.rows[op] = row
        state.numbers.clear()
        return state, row

    def _row(self, state: _State) -> Row:
        for base in self._bases:
            if base in state.distances:
                return Row(base, -state.distances[base], dict(state.saved))
        return Row(None, 0, {})

    def _change(self, op: Instr) -> _Change | None:
        machine = self._machine
        steps = [step for step in machine.frame_steps(op) if self._matters(step)]
        written = {str(each.name) for each in op.form.registers if each.flags & DEF}
        written.update(machine.frame_scratch if op.form.clobbers else ())
        if not steps and written.isdisjoint(self._bases):
            return None
        written -= {step.result for step in steps if not isinstance(step, Store)}
        return _Change(steps, [base for base in self._bases if base in written])

    def _matters(self, step: FrameStep) -> bool:
        if isinstance(step, Store):
            return step.register in self._guarded and step.base in self._bases
        return step.result in self._bases

    def _apply(self, change: _Change, state: _State) -> None:
        distances, numbers = state.distances, state.numbers
        for step in change.steps:
            if isinstance(step, Store):
                if step.base in distances:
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
