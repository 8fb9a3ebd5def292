"""Orders the moves of a parallel copy.

A move may run once nothing still reads its destination. What is left then are cycles. One is
opened with a free register, else with the machine's swap, else with a slot. A move between two
slots needs a register too, and borrows one if none is free.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_

from ...analysis.lazy import lazy
from ...analysis.liveness import place_key
from ...analysis.machine_code import MachineCode
from ...diagnostics import Error
from ...dialects import mach
from ...dialects.mach import FrameSlot, FuncOp, Instr, Machine, RegisterClass, Slot, SlotKind
from ...dialects.mach.moves import Place
from ...rewriting import Pattern, Rewriter
from .stage import (
    MachinePass,
    checked,
    move,
    place_of,
    pruned_code,
    register,
    rewrite_within_blocks,
)


@dataclass(eq=False, repr=False)
class ExpandParallelCopy(Pattern):
    """A parallel copy becomes moves in an order that reads each place before it is overwritten."""

    roots = (mach.PARALLEL_COPY,)
    is_required = True

    sequencer: Sequencer

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op.parent_op() is not self.sequencer.function:
            return
        rewriter.replace(op, self.sequencer.sequence(op))
        function, slots = self.sequencer.function, self.sequencer.slots
        if len(slots) > len(function.slots):
            function.slots = slots
            rewriter.notify_op_modified(function)


@dataclass(frozen=True)
class ExpandCopiesPass(MachinePass):
    """Replaces each `mach.parallel_copy` by single copies, swaps, spills and reloads.

    With `check`, the independent checker proves the result.
    """

    name = "mach-expand-copies"
    patterns = (ExpandParallelCopy,)

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        code = pruned_code(function)
        copies = [op for ops in code.ops for op in ops[::-1] if type(op) is mach.PARALLEL_COPY]
        if copies:
            with checked(function, self.check):
                rewrite_within_blocks(code, [ExpandParallelCopy(Sequencer(code))], copies)


class Sequencer:
    """Finds the moves for each parallel copy of a function, and the slots that they add."""

    copy: Instr
    """The one in hand."""

    def __init__(self, code: MachineCode) -> None:
        self.original = code
        self.function = function = code.function
        self.file = code.bits.file
        self.slots = list(function.slots)
        self.open_units = self.file.open_units(function)
        self.own_slots: dict[tuple[str, int], Slot] = {}
        self.code: list[Instr] = []
        self.busy: set[int] = set()

    # Few copies need a free register. Masks have a bit for each unit.

    @lazy
    def _live_after(self) -> dict[Instr, int]:
        code, found = self.original, dict[Instr, int]()
        for ops, footprints, live in zip(code.ops, code.footprints, code.live_out, strict=True):
            if mach.PARALLEL_COPY in map(type, ops):
                for op, each in zip(reversed(ops), reversed(footprints), strict=True):
                    if type(op) is mach.PARALLEL_COPY:
                        found[op] = live
                    live = live & each.keeps | each.reads
        return found

    @lazy
    def _spare_units(self) -> int:
        """Those that cost no save in the prologue."""
        bits, footprints = self.original.bits, set(chain.from_iterable(self.original.footprints))
        written = reduce(or_, (each.writes for each in footprints))
        unsaved = bits.of_registers(self.file.preserved(self.function)) & ~written
        return bits.of(self.open_units) & ~unsaved

    def sequence(self, op: Instr) -> list[Instr]:
        places = [place_of(entry) for entry in op.form.data]
        keys = [self._key(place) for place in places]
        pending = {
            keys[at]: (places[at], places[at + 1])
            for at in range(0, len(keys), 2)
            if keys[at] != keys[at + 1]
        }
        sources = dict(zip(keys[::2], keys[1::2], strict=True))
        self.code = []
        self.copy, self.busy = op, set(keys)
        readers = Counter(map(sources.__getitem__, pending))
        ready = [key for key in pending if key not in readers]
        while ready:
            self._move(*pending.pop(key := ready.pop()))
            readers[source := sources[key]] -= 1
            if not readers[source] and source in pending:
                ready.append(source)
        while pending:
            cycle = [pending.pop(next(iter(pending)))]
            while (key := self._key(cycle[-1][1])) in pending:
                cycle.append(pending.pop(key))
            self._rotate(cycle)
        return self.code

    def _key(self, place: Place) -> int:
        return place_key(self.file, place)

    def _rotate(self, cycle: list[tuple[Place, Place]]) -> None:
        """Each move's source is the next one's destination, and the last one's the first's."""
        last, first = cycle[-1]
        register_class = self._class_for(first)
        spare: Place | None = self._free_register(register_class)
        if spare is None and self._swap_all(cycle):
            return
        spare = spare or self._own_slot("cycle", register_class.spill_size)
        self.busy.add(self._key(spare))
        self._move(spare, first)
        for written, read in cycle[:-1]:
            self._move(written, read)
        self._move(last, spare)
        self.busy.discard(self._key(spare))

    def _swap_all(self, cycle: list[tuple[Place, Place]]) -> bool:
        if len({self._class_for(read).spill_size for _, read in cycle}) > 1:
            return False  # A narrow swap would lose the rest of a wide value.
        swaps: list[Instr] = []
        for written, read in cycle[:-1]:
            if not isinstance(written, str) or not isinstance(read, str):
                return False
            if self.file.machine.swap(written, read) is None:
                return False
            swaps.append(mach.SWAP(*[register(written), register(read)] * 2))
        self.code += swaps
        return True

    def _move(self, written: Place, read: Place) -> None:
        if isinstance(written, str) or isinstance(read, str):
            self.code.append(move(written, read))
            return
        register_class = self._class_for(read)
        if (spare := self._free_register(register_class)) is not None:
            self.code += [move(spare, read), move(written, spare)]
            return
        members = self.file.members(register_class)
        unit = next(unit for unit in members if unit in self.open_units)
        holders = [each for each in self._classes_in_use if unit in self.file.members(each)]
        widest = max([register_class, *holders], key=lambda each: each.spill_size)
        whole, kept = self.file.members(widest)[unit], self._own_slot("borrowed", widest.spill_size)
        self.code += [move(kept, whole), move(members[unit], read)]
        self.code += [move(written, members[unit]), move(whole, kept)]

    @lazy
    def _classes_in_use(self) -> list[RegisterClass]:
        """The CPU may lack a wider one."""
        names = {
            str(each.name) for op in self.function.instructions() for each in op.form.registers
        }
        return [found for name in sorted(names) if (found := self.file.class_of(name))]

    def _class_for(self, place: Place) -> RegisterClass:
        """A class whose registers can hold what is in `place`."""
        if isinstance(place, str):
            found = self.file.class_of(place)
        else:
            size = self.slots[place.index].size
            found = next((c for c in self.file.machine.classes if c.spill_size == size), None)
        if found is None:
            raise Error(f"no register class can carry `{place}` in a parallel copy")
        return found

    def _free_register(self, register_class: RegisterClass) -> str | None:
        members = self.file.members(register_class).items()
        free = self._spare_units & ~self._live_after[self.copy]
        found = (name for unit, name in members if free >> unit & 1 and unit not in self.busy)
        return next(found, None)

    def _own_slot(self, purpose: str, size: int) -> Slot:
        if (purpose, size) not in self.own_slots:
            self.own_slots[purpose, size] = Slot(len(self.slots))
            alignment = min(size & -size, self.file.machine.stack_alignment)
            self.slots.append(FrameSlot(size, alignment, SlotKind.SPILL))
        return self.own_slots[purpose, size]
