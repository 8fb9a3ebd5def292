"""Whether two memory operands of one function may overlap.

As in `analysis.aliasing`, the two are compared at one moment: a pointer that both are derived from
is taken to have one value, as it has within one turn of a loop.
"""

from __future__ import annotations

from functools import cache

from ...dialects.mach import BaseKind, FuncOp, MemoryOperand, mir_yaml
from .alias_metadata import AliasMetadata
from .embedded_ir import FunctionIR, ObjectKind, Origin

_SLOTS = {BaseKind.SLOT: "stack", BaseKind.FIXED_SLOT: "fixedStack"}
_GLOBALS = {ObjectKind.VARIABLE, ObjectKind.CONSTANT}
_OWN = {ObjectKind.LOCAL, ObjectKind.RESTRICTED}
_MEMORIES = {"amdgcn": {1: "global", 4: "global", 6: "global", 2: "gds", 3: "lds", 5: "scratch"}}
"""By target and address space, the memory that it lies in. Any other space may reach them all."""


def _ranges_meet(first: MemoryOperand, second: MemoryOperand, distance: int = 0) -> bool:
    """The base of `second` lies `distance` above that of `first`."""
    if first.size is None or second.size is None:
        return True
    return -second.size < second.offset + distance - first.offset < first.size


def _are_different_objects(first: ObjectKind, second: ObjectKind) -> bool:
    kinds = {first, second}
    if ObjectKind.UNKNOWN in kinds:
        return False
    return ObjectKind.PARAMETER not in kinds or not kinds.isdisjoint(_OWN)


class OperandAliasing:
    def __init__(self, function: FuncOp) -> None:
        self.ir = FunctionIR(function)
        self._metadata = AliasMetadata(self.ir)
        self._origin_of = cache(self.ir.origin)
        self._memories = _MEMORIES.get(function.target.data, {})
        self._slots = {
            (kind, str(entry.get("id"))): entry
            for kind, key in _SLOTS.items()
            for entry in mir_yaml.records(function, key)
        }

    def origin(self, access: MemoryOperand) -> Origin | None:
        """The pointer of the embedded IR that an access is derived from, if it names one."""
        if access.base_kind is BaseKind.GLOBAL:
            return self._origin_of(f"@{access.base}")
        return self._origin_of(f"%{access.base}") if access.base_kind is BaseKind.VALUE else None

    def is_invariant(self, access: MemoryOperand) -> bool:
        """Whether it only reads what no store changes."""
        if access.stores or access.is_ordered:
            return False
        if access.is_invariant or access.base_kind is BaseKind.CONSTANTS:
            return True
        origin = self.origin(access)
        return origin is not None and origin.kind is ObjectKind.CONSTANT

    def may_overlap(self, first: MemoryOperand, second: MemoryOperand) -> bool:
        memories = {self._memories.get(each.address_space) for each in (first, second)}
        if None not in memories and len(memories) == 2:
            return False
        return self._places_meet(first, second) and not self._metadata.separates(first, second)

    def _places_meet(self, first: MemoryOperand, second: MemoryOperand) -> bool:
        if second.base_kind in _SLOTS:
            first, second = second, first
        if first.base_kind in _SLOTS:
            return self._slot_meets(first, second)
        ours, theirs = self.origin(first), self.origin(second)
        if ours is None or theirs is None:
            return True
        if ours.name != theirs.name:
            return not _are_different_objects(ours.kind, theirs.kind)
        if (first.base_kind, first.base) == (second.base_kind, second.base):
            return _ranges_meet(first, second)
        if ours.offset is None or theirs.offset is None:
            return True
        return _ranges_meet(first, second, theirs.offset - ours.offset)

    def _slot_meets(self, access: MemoryOperand, other: MemoryOperand) -> bool:
        slot = self._slots.get((access.base_kind, access.base), {})
        if other.base_kind not in _SLOTS:
            if other.base_kind is BaseKind.UNKNOWN:
                return True
            origin = self.origin(other)
            is_global = origin is not None and origin.kind in _GLOBALS
            # No pointer of the IR leads to a spill slot.
            return not is_global and slot.get("type") != "spill-slot"
        if (access.base_kind, access.base) == (other.base_kind, other.base):
            return _ranges_meet(access, other)
        if BaseKind.SLOT in (access.base_kind, other.base_kind):
            return False
        # Fixed slots may overlap, as a tail call's arguments do the function's own.
        offsets = (
            slot.get("offset"),
            self._slots.get((other.base_kind, other.base), {}).get("offset"),
        )
        try:
            return _ranges_meet(access, other, int(str(offsets[1])) - int(str(offsets[0])))
        except ValueError:
            return True
