"""LLVM's description of a target's registers.

Physical registers overlap where they share a *unit*. The parts of a virtual register are *lanes*:
bits in a mask, of which each subregister index has some.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from ....diagnostics import Error
from .architectures import ARCHITECTURES, Architecture
from .records import Records

_CUSTOM_MASK = "CustomRegMask("


def custom_mask(kept: Iterable[str]) -> str:
    """MIR's spelling of a register mask that lists what a call keeps."""
    return f"{_CUSTOM_MASK}{','.join(f'${each}' for each in kept)})"


def listed_in(mask: str) -> list[str] | None:
    """None for a mask that has a name."""
    return re.findall(r"\$(\w+)", mask) if mask.startswith(_CUSTOM_MASK) else None


class RegisterDescription(NamedTuple):
    units: tuple[int, ...]
    lanes: tuple[int, ...]
    """For each unit, the lanes of this register that it holds."""
    is_constant: bool


class SubregisterIndex(NamedTuple):
    lanes: int
    offset: int
    """In bits, as is the size. Each is -1 if the part is not one run of bits."""
    size: int


@dataclass(frozen=True, eq=False)
class ClassDescription:
    name: str
    bits: int
    is_allocatable: bool
    lanes: int
    is_covered: bool
    """Whether its subregisters together hold all its bits."""
    registers: tuple[str, ...]
    """In the order of allocation."""
    subclasses: tuple[str, ...]
    """With itself, and each before its own subclasses."""

    def __contains__(self, register: str) -> bool:
        return register in self._members

    @cached_property
    def _members(self) -> frozenset[str]:
        return frozenset(self.registers)


class RegisterTable:
    """An unknown register, index or mask is an `Error`."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self._records = records = Records(architecture.name, "registers")
        self.unit_count: int = records.get("file", "unit_count")
        self.callee_saved: tuple[str, ...] = tuple(records.get("file", "callee_saved"))
        """By the C calling convention on Linux."""
        self.always_reserved = frozenset(records.numbers(records.get("units", "always_reserved")))
        self.ever_reserved = frozenset(records.numbers(records.get("units", "ever_reserved")))
        """Also the units that some subtargets lack."""
        self.register = cache(self._register)
        self.register_class = cache(self._register_class)
        self.index = cache(self._index)
        self.clobbered = cache(self._clobbered)

    @cached_property
    def names(self) -> list[str]:
        """Of the registers, by LLVM's numbers."""
        return self._records.names("register")

    @cached_property
    def class_names(self) -> list[str]:
        return self._records.names("class")

    @cached_property
    def index_names(self) -> list[str]:
        """Of the subregister indices, which LLVM numbers from 1."""
        return self._records.names("index")

    def __contains__(self, register: str) -> bool:
        return register in self._numbers

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def _record(self, kind: str, name: str, noun: str) -> Any:
        if (record := self._records.get(kind, name)) is None:
            raise Error(f"{self.architecture.name} has no {noun} `{name}`")
        return record

    def _register(self, name: str) -> RegisterDescription:
        is_constant, first, steps, lanes, _, _ = self._record("register", name, "register")
        units = tuple(self._records.numbers(steps, first))
        return RegisterDescription(units, tuple(self._records.shared(lanes)), is_constant)

    def units(self, register: str) -> tuple[int, ...]:
        return self.register(register).units

    def units_of(self, registers: Iterable[str]) -> frozenset[int]:
        return frozenset(unit for register in registers for unit in self.units(register))

    def overlap(self, first: str, second: str) -> bool:
        return not set(self.units(first)).isdisjoint(self.units(second))

    def is_steady(self, register: str) -> bool:
        """Whether no instruction changes what it reads as."""
        return register in self.architecture.steady or self.register(register).is_constant

    def subregisters(self, register: str) -> dict[str, str]:
        """Its parts, by their indices."""
        *_, indices, steps = self._record("register", register, "register")
        parts = self._records.numbers(steps, self._numbers[register])
        return dict(zip(self._records.shared(indices), (self.names[n] for n in parts), strict=True))

    def _index(self, name: str) -> SubregisterIndex:
        return SubregisterIndex(*self._record("index", name, "subregister index"))

    def _register_class(self, name: str | None) -> ClassDescription | None:
        """None also for GlobalISel's banks. A type after the name, as in `gpr(s64)`, is ignored."""
        name = (name or "").partition("(")[0]
        if (record := self._records.get("class", name)) is None:
            return None
        bits, is_allocatable, lanes, is_covered, members, subclasses = record
        return ClassDescription(
            name,
            bits,
            is_allocatable,
            lanes,
            is_covered,
            tuple(self.names[n] for n in self._records.numbers(members)),
            tuple(self.class_names[n] for n in self._records.numbers(subclasses)),
        )

    def narrowed(self, name: str, allowed: Iterable[str]) -> str | None:
        """The largest part of a class that lies in one of `allowed`, or None if there is none."""
        own = self.register_class(name)
        limits = [each.subclasses for each in map(self.register_class, allowed) if each]
        if own is None or any(own.name in limit for limit in limits):
            return name
        common = (self.register_class(n) for limit in limits for n in limit if n in own.subclasses)
        return next((each.name for each in common if each and each.is_allocatable), None)

    def _clobbered(self, mask: str) -> frozenset[int]:
        """The units that a call with this register mask does not keep."""
        if (kept := listed_in(mask)) is not None:
            return frozenset(range(self.unit_count)) - self.units_of(kept)
        return frozenset(self._records.numbers(self._record("mask", mask, "register mask")))


_tables: dict[str, RegisterTable] = {}


def register_table(target: str | None) -> RegisterTable | None:
    """The table for a function's `target`, if there is one."""
    if (architecture := ARCHITECTURES.get(target or "")) is None:
        return None
    if architecture.name not in _tables:
        _tables[architecture.name] = RegisterTable(architecture)
    return _tables[architecture.name]
