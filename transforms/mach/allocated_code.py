"""An allocation in the machine's own terms: registers by name, and moves as instructions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import starmap

from ...analysis.liveness import place_key
from ...dialects import mach
from ...dialects.mach import DEAD, DEF, KILLED, Entry, FrameSlot, Instr, Reg, Slot, SlotKind
from ...dialects.mach.moves import Place
from .allocator.problem import STEP, WRITE
from .allocator.resolution import Allocation, Move
from .allocator.variables import Variable
from .numbering import Numbering
from .stage import made_again, move, register
from .ties import ties_of

_OPERAND, _RESULT = mach.Value(), mach.Value(DEF)


class AllocatedCode:
    """It makes new ops and changes none. An `index` is an instruction's number in the problem."""

    def __init__(self, numbering: Numbering, allocation: Allocation, flags: int = 0) -> None:
        """Each register that the allocation chose gets `flags`."""
        self.flags = flags
        self.numbering = numbering
        self.allocation = allocation
        self.file = numbering.file
        self.first_slot = len(numbering.function.slots)
        members = {each: self.file.members(each) for each in {*numbering.classes.values()}}
        self._steady = {
            name: members[register_class][variable.pieces[0].unit or 0]
            for name, register_class in numbering.classes.items()
            if (variable := allocation.variables[name]) and variable not in allocation.segments
        }
        """The register of each name that has one for all its life."""

    def spill_slots(self) -> list[FrameSlot]:
        most = self.numbering.machine.stack_alignment
        sizes = self.allocation.slot_sizes
        return [FrameSlot(size, min(size & -size, most), SlotKind.SPILL) for size in sizes]

    def entries(self, op: Instr, index: int) -> tuple[Entry, ...] | None:
        """An instruction's fields. None for a constant that is made again wherever it is needed."""
        entries, steady = [*op.form.data], self._steady
        for position, name in self.numbering.operands[index]:
            entry: Reg = entries[position]  # pyright: ignore[reportAssignmentType]
            if (entry is _OPERAND or entry is _RESULT) and name in steady:
                entries[position] = register(steady[name], entry.flags | self.flags)
            elif (unit := self._unit_of(op, index, position, name)) is not None:
                entries[position] = self._register_for(entry, name, unit)
            elif entry.flags & DEF:
                return None
            else:
                entries[position] = None
        return tuple(entries)

    def _unit_of(self, op: Instr, index: int, position: int, name: int) -> int | None:
        flags: int = op.form.data[position].flags  # pyright: ignore
        if flags & DEF:
            return self.allocation.unit_at(name, index * STEP + WRITE)
        if flags & (mach.UNDEF | mach.DEBUG_USE):
            return self._unit_of_idle_use(op, index, position, name)
        return self.allocation.unit_at(name, index * STEP)

    def _register_for(self, entry: Reg, name: int, unit: int) -> Reg:
        chosen = self.file.members(self.numbering.classes[name])[unit]
        if entry.sub is not None:
            chosen = self.numbering.machine.subregister(chosen, entry.sub)
        flags = entry.flags & ~(KILLED | DEAD) | self.flags
        if flags & DEF:
            flags &= ~mach.UNDEF
        return register(chosen, flags, None, None, entry.tied)

    def copies(self, index: int) -> list[Instr]:
        """What is left of a run of copies."""
        variables, point = self.allocation.variables, index * STEP
        unit_at, pairs = self.allocation.unit_at, list[tuple[Place, Place]]()
        for destination, source in self.numbering.problem.code[index].copies:
            written, read = variables[destination], variables[source]
            if written is read:
                continue
            to_unit, from_unit = unit_at(destination, point + WRITE), unit_at(source, point)
            if (written and read) or to_unit != from_unit:
                either = written or read
                assert either is not None
                place = self._place(written or either, to_unit)
                pairs.append((place, self._place(read or either, from_unit)))
        return self._parallel_copy(pairs) if pairs else []

    def stores(self, store: Move) -> list[Instr]:
        """After a definition. Of a tuple, only the words just written can be new."""
        variable, _, unit, written = store
        if not written or unit is None:
            return self.moves([store])
        size = variable.choices.spill_size // variable.choices.width
        slot = self.first_slot + self.allocation.slots[variable]
        parts = self.file.covering(unit + n for n in written)
        return [move(Slot(slot, (first - unit) * size), part) for first, part in parts.items()]

    def moves(self, moves: Sequence[Move]) -> list[Instr]:
        pairs: list[tuple[Place, Place]] = []
        constants: list[Instr] = []
        for variable, destination, source, _ in moves:
            if source is None and destination is not None and variable.cost is not None:
                constants.append(self._constant(variable.name, destination))
            else:
                pairs.append((self._place(variable, destination), self._place(variable, source)))
        return [*self._parallel_copy(pairs), *constants]

    def _unit_of_idle_use(self, op: Instr, index: int, position: int, name: int) -> int | None:
        """For an operand whose value is not read: its tie's register, or its own, or any."""
        numbering, allocation = self.numbering, self.allocation
        tied = ties_of(op, numbering.machine).get(position)
        if tied is not None:
            return allocation.unit_at(dict(numbering.operands[index])[tied], index * STEP + WRITE)
        if name in numbering.problem.code[index].writes:  # A tie that only LLVM knows of.
            return allocation.unit_at(name, index * STEP + WRITE)
        is_debug = op.form.data[position].flags & mach.DEBUG_USE  # pyright: ignore
        choices = numbering.problem.choices[name]
        assert choices is not None
        if is_debug:
            return allocation.unit_if_live(name, index * STEP)
        early = {
            unit + lane
            for other in numbering.problem.code[index].early
            if (unit := allocation.unit_at(other, index * STEP)) is not None
            for lane in range(-choices.width + 1, _width(numbering, other))
        }
        return next((unit for unit in choices.units if unit not in early), choices.units[0])

    def _place(self, variable: Variable, unit: int | None) -> Place:
        if unit is None:
            return Slot(self.first_slot + self.allocation.slots[variable])
        return self.file.register_at(unit, variable.choices.spill_size)

    def _constant(self, name: int, unit: int) -> Instr:
        chosen = self.file.members(self.numbering.classes[name])[unit]
        return made_again(self.numbering.definitions[name], register(chosen, DEF))

    def _parallel_copy(self, pairs: Iterable[tuple[Place, Place]]) -> list[Instr]:
        """Single moves where their order does not matter, and else one `mach.parallel_copy`."""
        sources = {written: read for written, read in pairs if written != read}
        if self._are_independent(sources):
            return [*starmap(move, sources.items())]
        fields = [
            register(place, flags) if isinstance(place, str) else place
            for pair in sources.items()
            for place, flags in zip(pair, (DEF, 0), strict=True)
        ]
        return [mach.PARALLEL_COPY(*fields)]

    def _are_independent(self, sources: dict[Place, Place]) -> bool:
        """Whether each is one instruction, and none reads what any writes."""
        overwritten: set[int] = set()
        needed: set[int] = set()
        for written, read in sources.items():
            if type(written) is type(read) is Slot:
                return False
            overwritten.add(place_key(self.file, written))
            needed.add(place_key(self.file, read))
        return overwritten.isdisjoint(needed)


def _width(numbering: Numbering, name: int) -> int:
    choices = numbering.problem.choices[name]
    return 1 if choices is None else choices.width
