"""The physical registers as one MIR function has them: which are reserved, and which it must keep.

MIR does not list its reserved registers. So one that llc reserves only at times, such as the frame
pointer, counts as reserved unless the function shows that it was allocated.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...diagnostics.ir import error_at
from ...dialects.mach import DEF, RENAMABLE, FuncOp, Reg, RegisterList, mir_yaml, register_table
from ...dialects.mach.llc_stage import Stage, stage_of
from ...dialects.mach.mir import spelling_of
from .embedded_ir import FunctionIR

_INFO = "machineFunctionInfo"
_RESERVED_BY_INFO = (
    *("scratchRSrcReg", "frameOffsetReg", "stackPtrOffsetReg"),
    *("sgprForEXECCopy", "vgprForAGPRCopy", "longBranchReservedReg"),
)
_OTHER_CONVENTION = re.compile(
    r"\b(?!fastcc|ccc)\w+cc\b|\bcc ?\d|_pcs\b|_cc\b|\bamdgpu_|\bvscale x\b"
    r'|"interrupt"|"no_caller_saved_registers"'
)
"""What shows that a function may have to keep more registers than a C function does."""


class MIRRegisterFile:
    """It answers as a `RegisterFile` does, in LLVM's units."""

    def __init__(self, function: FuncOp) -> None:
        if (table := register_table(function.target.data)) is None:
            raise error_at(function, f"there is no table of {function.target.data}'s registers")
        self.function = function
        self.table = table
        self.count = table.unit_count
        self.units = table.units
        self.units_of = table.units_of
        self.clobbered = table.clobbered

    @cached_property
    def _declaration(self) -> str:
        return FunctionIR(self.function).declaration

    @cached_property
    def mentions(self) -> set[Reg]:
        """The physical registers that its instructions name, with their flags."""
        forms = {id(op.form): op.form for op in self.function.instructions()}
        registers = (each for form in forms.values() for each in form.registers)
        return {each for each in registers if not each.is_virtual}

    def _mentioned(self, flags: int = 0) -> frozenset[int]:
        return self.units_of(
            str(each.name) for each in self.mentions if each.flags & flags == flags
        )

    @cached_property
    def reserved(self) -> frozenset[int]:
        """The units that may be read where no instruction says so."""
        table = self.table
        doubtful = table.units_of(table.architecture.sometimes_reserved)
        if not table.architecture.is_gpu:
            doubtful |= table.ever_reserved
        allocated = (str(each.name) for each in self.mentions if each.flags & RENAMABLE)
        stated = self.units_of(name for name in self._stated_reserved() if name in table)
        return table.always_reserved | stated | (doubtful - self.units_of(allocated))

    @cached_property
    def steady(self) -> frozenset[int]:
        """The units that read the same whatever is written to them."""
        names = {str(each.name) for each in self.mentions}
        return self.units_of(filter(self.table.is_steady, names))

    def _stated_reserved(self) -> Iterator[str]:
        yield from re.findall(r"\+reserve-(\w+)", self._declaration)
        if "+reserve-lr-for-ra" in self._declaration:
            yield "lr"
        for key in _RESERVED_BY_INFO:
            yield str(mir_yaml.read(self.function, _INFO, key)).removeprefix("$")
        for attribute in spelling_of(self.function.target.data).register_lists.values():
            if isinstance(listed := self.function.attributes.get(attribute), RegisterList):
                yield from listed.data

    def open_units(self, function: FuncOp) -> frozenset[int]:
        return frozenset(range(self.count)) - self.reserved

    @cached_property
    def _callee_saved(self) -> frozenset[int]:
        if mir_yaml.read(self.function, _INFO, "isEntryFunction") == "true":
            return frozenset()
        usual = self.units_of(self.table.callee_saved)
        is_windows = mir_yaml.read(self.function, "hasWinCFI") == "true"
        if is_windows or _OTHER_CONVENTION.search(self._declaration):
            return usual | (frozenset(range(self.count)) - self._mentioned(DEF))
        return usual

    @cached_property
    def _saves(self) -> dict[str, bool] | None:
        """The registers that the prologue saves, and whether each is restored. None before it."""
        if stage_of(self.function) is not Stage.FRAMED:
            return None
        return {
            name.removeprefix("$"): slot.get("callee-saved-restored") != "false"
            for key in ("stack", "fixedStack")
            for slot in mir_yaml.records(self.function, key)
            if isinstance(name := slot.get("callee-saved-register"), str) and name
        }

    @cached_property
    def read_by_return(self) -> frozenset[int]:
        """The caller's registers, once the function has the code that keeps them."""
        if self._saves is None:
            return frozenset()
        restored = self.units_of(name for name, is_restored in self._saves.items() if is_restored)
        written = self._callee_saved & self._mentioned(DEF)
        return restored | (written - self.units_of(self._saves))

    @cached_property
    def always_live(self) -> frozenset[int]:
        """The reserved units, and those that hold the caller's values from start to end."""
        if self._saves is None:
            return self.reserved
        return self.reserved | (
            self._callee_saved - self.units_of(self._saves) - self.read_by_return
        )

    def names_for(self, units: Iterable[int]) -> list[str]:
        """Registers that hold these units, and as few others as the function's names allow."""
        wanted, found = set(units), list[str]()
        for name in self._known_names:
            if wanted.issuperset(self.units(name)):
                wanted.difference_update(self.units(name))
                found.append(name)
        for name in reversed(self._known_names):
            if not wanted.isdisjoint(self.units(name)):
                wanted.difference_update(self.units(name))
                found.append(name)
        return sorted(found)

    @cached_property
    def _known_names(self) -> list[str]:
        """All that can be read, the widest first."""
        names = {str(each.name) for each in self.mentions}.union(self._saves or ())
        names = names.union(self.table.callee_saved) - {"noreg"}
        return sorted(names, key=lambda n: (-len(self.table.subregisters(n)), n))

    def scratch_candidates(self, class_name: str) -> list[str]:
        """Those of a class that new code may write wherever they are not live.

        On a GPU a further register could lower the occupancy. Until there is a prologue, nothing
        shows where a callee-saved register will hold the caller's value.
        """
        if (found := self.table.register_class(class_name)) is None:
            raise error_at(self.function, f"there is no register class `{class_name}`")
        closed = self._closed_to_scratch
        return [name for name in found.registers if closed.isdisjoint(self.units(name))]

    @cached_property
    def _closed_to_scratch(self) -> frozenset[int]:
        closed = self.always_live | (self._callee_saved if self._saves is None else frozenset())
        if self.table.architecture.is_gpu:
            closed |= frozenset(range(self.count)) - self._mentioned()
        return closed
