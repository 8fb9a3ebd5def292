"""An allocation in the machine's own terms: registers by name, and moves as instructions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from ...analysis.liveness import place_key
from ...dialects import mach
from ...dialects.mach import DEAD, DEF, KILLED, Entry, FrameSlot, Instr, Reg, Slot, SlotKind
from ...dialects.mach.moves import Place
from ...ir import create
from .allocator.problem import STEP, WRITE
from .allocator.resolution import Allocation, Move
from .allocator.variables import Variable
from .numbering import Numbering, ties_of
from .stage import move, register


class AllocatedCode:
    """It makes new ops and changes none. An `index` is an instruction's number in the problem."""

    def __init__(self, numbering: Numbering, allocation: Allocation, flags: int = 0) -> None:
        """Each register that the allocation chose gets `flags`."""
        self.flags = flags
        self.numbering = numbering
        self.allocation = allocation
        self.file = numbering.file
        self.first_slot = len(numbering.function.slots)
        self.register_at = cache(self._register_at)

    def spill_slots(self) -> list[FrameSlot]:
        most = self.numbering.machine.stack_alignment
        sizes = self.allocation.slot_sizes
        return [FrameSlot(size, min(size & -size, most), SlotKind.SPILL) for size in sizes]

    def entries(self, op: Instr, index: int) -> tuple[Entry, ...] | None:
        """An instruction's fields. None for a constant that is made again wherever it is needed."""
        numbering, unit_at = self.numbering, self.allocation.unit_at
        entries = list(op.form.data)
        for position, name in numbering.operands[index]:
            entry: Reg = entries[position]  # pyright: ignore[reportAssignmentType]
            if entry.flags & DEF:
                unit = unit_at(name, index * STEP + WRITE)
                if unit is None:
                    return None
            elif entry.flags & (mach.UNDEF | mach.DEBUG_USE):
                unit = self._unit_of_idle_use(op, index, position, name)
            else:
                unit = unit_at(name, index * STEP)
            if unit is None:
                entries[position] = None
                continue
            chosen = self.file.members(numbering.classes[name])[unit]
            flags = entry.flags & ~(KILLED | DEAD) | self.flags
            if entry.sub is not None:
                chosen = numbering.machine.subregister(chosen, entry.sub)
            if flags & DEF:
                flags &= ~mach.UNDEF
            entries[position] = register(chosen, flags, None, None, entry.tied)
        return tuple(entries)

    def copies(self, index: int) -> list[Instr]:
        """What is left of a run of copies."""
        pairs = self.numbering.problem.code[index].copies
        return self._parallel_copy(self._copy_places(pair, index * STEP) for pair in pairs)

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

    def _register_at(self, unit: int, size: int) -> str:
        register_class = self.file.class_at(unit, size)
        assert register_class is not None
        return self.file.members(register_class)[unit]

    def _place(self, variable: Variable, unit: int | None) -> Place:
        if unit is None:
            return Slot(self.first_slot + self.allocation.slots[variable])
        return self.register_at(unit, variable.choices.spill_size)

    def _copy_places(self, pair: tuple[int, int], point: int) -> tuple[Place, Place]:
        allocation = self.allocation
        destination, source = pair
        written, read = allocation.variables[destination], allocation.variables[source]
        if written is read:
            return "", ""
        either = written or read
        assert either is not None
        return (
            self._place(written or either, allocation.unit_at(destination, point + WRITE)),
            self._place(read or either, allocation.unit_at(source, point)),
        )

    def _constant(self, name: int, unit: int) -> Instr:
        original = self.numbering.definitions[name]
        op = create(type(original), properties=original.properties, attributes=original.attributes)
        chosen = self.file.members(self.numbering.classes[name])[unit]
        _, *sources = original.form.data
        op.properties["form"] = mach.form_of((register(chosen, DEF), *sources))
        return op

    def _parallel_copy(self, pairs: Iterable[tuple[Place, Place]]) -> list[Instr]:
        """Single moves where their order does not matter, and else one `mach.parallel_copy`."""
        sources = {written: read for written, read in pairs if written != read}
        if not sources:
            return []
        overwritten = {place_key(self.file, place) for place in sources}
        if all(
            place_key(self.file, read) not in overwritten and str in (type(written), type(read))
            for written, read in sources.items()
        ):
            return [move(written, read) for written, read in sources.items()]
        fields = [
            register(place, flags) if isinstance(place, str) else place
            for pair in sources.items()
            for place, flags in zip(pair, (DEF, 0), strict=True)
        ]
        return [mach.PARALLEL_COPY(*fields)]


def _width(numbering: Numbering, name: int) -> int:
    choices = numbering.problem.choices[name]
    return 1 if choices is None else choices.width
