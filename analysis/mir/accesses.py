"""The places that each instruction of a MIR function reads and writes.

A *place* is a number: a unit of a physical register or, from the file's `count` on, a part of a
virtual one. A virtual register has as few parts as the subregister indices that are used on it
allow, so most have one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from ...diagnostics.ir import placed_at
from ...dialects.mach import DEBUG_USE, DEF, UNDEF, Flagged, FuncOp, Instr, Reg, RegClass, Value
from ..registers import Accesses, Register
from .register_file import MIRRegisterFile

Virtual: TypeAlias = SSAValue | int

UNNAMED_LANE = 1 << 64
"""The bits of a register that no subregister holds, such as the upper half of x86-64's."""
_NOTHING = Accesses(frozenset(), frozenset(), frozenset())


class Part(NamedTuple):
    register: Virtual
    class_name: str | None
    lanes: int


def is_debug(op: Instr) -> bool:
    return (op.mir_name or "").startswith("DBG_")


def _class_of(register: SSAValue | Reg) -> str | None:
    if isinstance(register, Reg):
        return register.reg_class
    return register.type.data if isinstance(register.type, RegClass) else None


def register_fields(op: Instr) -> Iterator[tuple[SSAValue | Reg, Reg | Value]]:
    """Each register or value that an op names, with what holds its flags and its index."""
    for field, entry in zip(op.fields, op.form.data, strict=True):
        if isinstance(entry, Reg | Value):
            assert isinstance(field, SSAValue | Reg)
            yield field, entry


class MIRAccessTable:
    """As an `AccessTable`. Frame slots are not places here: memory operands tell of those."""

    def __init__(self, function: FuncOp) -> None:
        self.file = MIRRegisterFile(function)
        self.parts: dict[int, Part] = {}
        self._places: dict[Virtual, tuple[int, ...]] = {}
        self._indices: dict[Virtual, set[str]] = defaultdict(set)
        for op in function.instructions():
            if any(isinstance(each, Reg | Value) and each.sub for each in op.form.data):
                for register, entry in register_fields(op):
                    if entry.sub:
                        self._indices[self._key(register)].add(entry.sub)

    @staticmethod
    def _key(register: SSAValue | Reg) -> Virtual:
        return register.name if isinstance(register, Reg) else register  # pyright: ignore[reportReturnType]

    def places(self, register: Register) -> tuple[int, ...]:
        if isinstance(register, str):
            return self.file.units(register)
        if isinstance(register, Flagged):
            assert isinstance(register.value, SSAValue)
            return self._select(register.value, register.place.sub)
        return self._select(register, register.sub if isinstance(register, Reg) else None)

    def _select(self, register: SSAValue | Reg, index: str | None) -> tuple[int, ...]:
        table = self.file.table
        if isinstance(register, Reg) and isinstance(name := register.name, str):
            return table.units(table.subregisters(name).get(index, name) if index else name)
        whole = self._places.get(self._key(register)) or self._split(register)
        if index is None:
            return whole
        lanes = table.index(index).lanes
        return tuple(place for place in whole if self.parts[place].lanes & lanes) or whole

    def _split(self, register: SSAValue | Reg) -> tuple[int, ...]:
        table, key, name = self.file.table, self._key(register), _class_of(register)
        found = table.register_class(name)
        masks = [found.lanes | (0 if found.is_covered else UNNAMED_LANE) if found else -1]
        for index in sorted(self._indices.get(key, ())):
            lanes = table.index(index).lanes
            masks = [part for mask in masks for part in (mask & lanes, mask & ~lanes) if part]
        first = self.file.count + len(self.parts)
        self.parts.update((first + n, Part(key, name, mask)) for n, mask in enumerate(masks))
        self._places[key] = places = tuple(range(first, first + len(masks)))
        return places

    def places_of(self, values: Iterable[SSAValue]) -> set[int]:
        return {place for value in values for place in self._select(value, None)}

    def filled_by(self, op: Instr) -> set[int]:
        """The places that get a value: not the rest of a register whose first part is written."""
        defined = ((each, entry) for each, entry in register_fields(op) if entry.flags & DEF)
        return {place for each, entry in defined for place in self._select(each, entry.sub)}

    def registers_in(self, places: Collection[int]) -> list[Register]:
        physical = self.file.names_for(place for place in places if place not in self.parts)
        parts = (self.parts[place] for place in sorted(places) if place in self.parts)
        virtual = (
            Reg(register, 0, class_name) if isinstance(register, int) else register
            for register, class_name, _ in parts
        )
        return [*physical, *dict.fromkeys(virtual)]

    def live_at_exit(self, function: FuncOp) -> frozenset[int]:
        """A return reads what is live there, since one may stand in the middle of a block."""
        return frozenset()

    def always_live(self, function: FuncOp) -> frozenset[int]:
        return self.file.always_live

    def scratch_candidates(self, function: FuncOp, class_name: str) -> list[str]:
        return self.file.scratch_candidates(class_name)

    def __getitem__(self, op: Instr) -> Accesses:
        if is_debug(op):
            return _NOTHING
        with placed_at(op):
            return self._decode(op)

    def _decode(self, op: Instr) -> Accesses:
        reads: set[int] = set()
        defines: set[int] = set()
        for register, entry in register_fields(op):
            if not entry.flags & DEF:
                if not entry.flags & (UNDEF | DEBUG_USE):
                    reads.update(self._select(register, entry.sub))
            elif entry.sub is None or entry.flags & UNDEF:  # That says the rest holds nothing.
                defines.update(self._select(register, None))
            else:
                places = self._select(register, entry.sub)
                defines.update(places)
                reads.update(self._partly_kept(places, entry.sub))
        if op.opcode.is_terminator:
            reads |= self.places_of(value for values in op.arguments for value in values)
        if self.file.read_by_return and _returns(op):
            reads |= self.file.read_by_return
        written = frozenset(defines)
        mask = op.form.clobbers
        lost = written if mask is None else written | self.file.clobbered(mask.name)
        return Accesses(frozenset(reads), written, lost)

    def _partly_kept(self, places: Iterable[int], index: str) -> list[int]:
        """Only an index that is newer than this table can cut through a part."""
        lanes = self.file.table.index(index).lanes
        return [each for each in places if each in self.parts and self.parts[each].lanes & ~lanes]


def _returns(op: Instr) -> bool:
    if (row := op.description) is not None:
        return row.is_return
    return op.name in ("mach.return", "mach.tail_call", "mach.exit")
