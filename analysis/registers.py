"""A machine's registers as numbered units, which is how liveness and allocation see overlap."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, groupby, islice
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from ..diagnostics import Error
from ..dialects.mach import Convention, Flagged, FuncOp, Machine, Reg, RegisterClass, machine_of
from ..dialects.mach.tables.registers import listed_in

Register: TypeAlias = str | Reg | SSAValue | Flagged
"""A physical register's name, or a field of an instruction, with its subregister index."""


class Accesses(NamedTuple):
    """The places that an instruction touches: register units, and slot `i` as `~i`."""

    reads: frozenset[int]
    defines: frozenset[int]
    writes: frozenset[int]
    """What it defines or clobbers."""


class RegisterFile:
    """The units of classes are numbered below `count`, and any other unit when it is first met."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.classes = {each.name: each for each in machine.classes}
        self._numbers: dict[str, int] = {}
        self._units: dict[str, tuple[int, ...]] = {}
        self._members: dict[RegisterClass, dict[int, str]] = {}
        self._clobbered: dict[str, frozenset[int]] = {}
        self._units_without = lru_cache(64)(self._find_units_without)
        self.register_at = cache(self._find_register_at)
        """The register of a spill size that starts at a unit."""
        by_size = sorted(machine.classes, key=lambda each: -each.spill_size)
        self._widest = {register: each for each in reversed(by_size) for register in each.registers}
        for each in machine.classes:
            if len(machine.units(each.registers[0])) == 1:
                self.members(each)
        self.count = len(self._numbers)
        self.half_saved = self.units_of(machine.half_saved)

    def units(self, register: str) -> tuple[int, ...]:
        found = self._units.get(register)
        if found is None:
            numbers = self._numbers
            names = self.machine.units(register)
            found = self._units[register] = tuple(
                numbers.setdefault(n, len(numbers)) for n in names
            )
        return found

    def unit_name(self, unit: int) -> str:
        return next(islice(self._numbers, unit, None))

    def units_of(self, registers: Iterable[str]) -> frozenset[int]:
        return frozenset(chain.from_iterable(map(self.units, registers)))

    def members(self, register_class: RegisterClass) -> dict[int, str]:
        """A class's registers by their first units, in its order."""
        if register_class not in self._members:
            members = {self.units(name)[0]: name for name in register_class.registers}
            self._members[register_class] = members
        return self._members[register_class]

    def class_named(self, name: str | None) -> RegisterClass | None:
        if name and name not in self.classes and (derived := self.machine.derived_class(name)):
            self.classes[name] = derived
        return self.classes.get(name or "")

    def covering(self, units: Iterable[int]) -> dict[int, str]:
        """Few registers that are made of just these units, by their first units."""
        found: dict[int, str] = {}
        left = set(units)
        for first in sorted(left):
            width = 0
            while first + width in left:
                width += 1
            for count in range(width, 0, -1):
                if register_class := self.class_at(first, count * self.machine.word_size):
                    found[first] = self.members(register_class)[first]
                    left.difference_update(range(first, first + count))
                    break
        return found

    def words_covering(self, units: Iterable[int], size: int = 4) -> list[str]:
        """As `covering`, with no register of more than `size` bytes."""
        words = groupby(sorted(units), lambda unit: unit * self.machine.word_size // size)
        return [name for _, parts in words for name in self.covering(parts).values()]

    def class_of(self, register: str) -> RegisterClass | None:
        """Of the classes that have a register, the one that spills most of it."""
        return self._widest.get(register)

    def class_at(self, unit: int, size: int | None = None) -> RegisterClass | None:
        """A class of one spill size, or else of the largest, with a register that starts here."""
        found = [
            each
            for each in self.machine.classes
            if size in (None, each.spill_size) and unit in self.members(each)
        ]
        return max(found, key=lambda each: each.spill_size, default=None)

    def _find_register_at(self, unit: int, size: int) -> str:
        register_class = self.class_at(unit, size)
        assert register_class is not None
        return self.members(register_class)[unit]

    def clobbered(self, convention: str) -> frozenset[int]:
        """The units of classes that a call of this convention does not keep."""
        if convention not in self._clobbered:
            rules = self.machine.conventions.get(convention)
            if (listed := listed_in(convention)) is not None:
                rules = Convention(tuple(listed))
            if rules is None:
                raise Error(f"unknown calling convention `{convention}`")
            kept = self.units_of([*rules.callee_saved, *rules.reserved, *self.machine.reserved])
            self._clobbered[convention] = frozenset(range(self.count)) - kept
        return self._clobbered[convention]

    def open_units(self, function: FuncOp) -> frozenset[int]:
        """The units that allocation may use in a function."""
        return self._units_without(tuple(self.machine.closed_registers(function)))

    def _find_units_without(self, closed: tuple[str, ...]) -> frozenset[int]:
        return frozenset(range(self.count)) - self.units_of(closed)

    def preserved(self, function: FuncOp) -> list[str]:
        """The registers that a function must save before it writes them."""
        link = [self.machine.return_address] if self.machine.return_address else []
        return [*dict.fromkeys([*link, *self.machine.convention_of(function).callee_saved])]


_file_of = cache(RegisterFile)


def register_file(function: FuncOp) -> RegisterFile:
    return _file_of(machine_of(function).for_function(function))


def mask_of(units: Iterable[int]) -> int:
    return sum(1 << unit for unit in units)
