"""The frames of both versions. Until there is a prologue, each slot is an object of its own.

After it, all is addressed from the stack pointer on entry. Across the pass that inserts it, the
first version's slots are taken to lie where the second's table puts them, once that is checked.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ....dialects import mach
from ....dialects.mach import BaseKind, FuncOp, Instr, Slot, SlotKind, mir_yaml
from ....dialects.mach.llc_stage import Stage, stage_of
from ....dialects.mach.mir import ENVELOPE
from ..graph import Graph
from ..nodes import Node, Object, Storage
from ..program import Unmodelled
from .architecture import Architecture

_STACK_ALIGNMENT = 16

_Key = tuple[bool, int]
"""Whether a slot is fixed, and its number."""


class _Slot(NamedTuple):
    kind: SlotKind
    size: int | None
    alignment: int
    offset: int


def _number(text: object, default: int = 0) -> int:
    try:
        return int(str(text))
    except ValueError:
        return default


def _slots_of(function: FuncOp) -> dict[_Key, _Slot]:
    slots = {
        (False, number): _Slot(each.kind, each.size, each.alignment, each.offset or 0)
        for number, each in enumerate(function.slots)
    }
    for is_fixed, key in ((False, "stack"), (True, "fixedStack")):
        for entry in mir_yaml.records(function, key):
            is_spill = entry.get("type") == "spill-slot"
            kind = SlotKind.SPILL if is_spill else SlotKind.LOCAL
            is_plain = entry.get("stack-id", "default") == "default"
            slots[is_fixed, _number(entry.get("id"))] = _Slot(
                SlotKind.INCOMING if is_fixed else kind,
                (_number(entry.get("size")) or None) if is_plain else None,
                max(_number(entry.get("alignment")), 1),
                _number(entry.get("offset")),
            )
    return slots


def has_prologue(function: FuncOp) -> bool:
    if ENVELOPE in function.attributes:
        return stage_of(function) is Stage.FRAMED
    return mach.FRAME_SIZE in function.attributes


class Frames:
    def __init__(self, graph: Graph, cpu: Architecture, before: FuncOp, after: FuncOp) -> None:
        self._graph = graph
        self._cpu = cpu
        self._after = after
        self._slots = {function: _slots_of(function) for function in (before, after)}
        self._objects: dict[object, Object] = {}
        self.is_framed = {function: has_prologue(function) for function in (before, after)}
        alignment = cpu.pushed_by_call or _STACK_ALIGNMENT
        self.entry = graph.address(
            Object("the stack pointer on entry", Storage.STACK, None, alignment)
        )
        self._floating = graph.address(Object("the stack", Storage.LOCAL, None, alignment))
        self.obstacle: str | None = None
        self._size: int | None = None
        """Of the frame, where the second version's layout stands for both."""
        old, new = self._slots[before], self._slots[after]
        if self.is_framed[before] == self.is_framed[after]:
            keeps_spills = self.is_framed[before]
            self.is_same = _listed(old, keeps_spills) == _listed(new, keeps_spills)
        else:
            self.is_same = False
            self.obstacle = self._adopt_layout(old, new)

    def _adopt_layout(self, old: Mapping[_Key, _Slot], new: Mapping[_Key, _Slot]) -> str | None:
        after = self._after
        if (
            not self.is_framed[after]
            or ENVELOPE not in after.attributes
            or self._cpu.pushed_by_call
        ):
            return "only one version has a prologue"
        if any(each.size is None or each.alignment > _STACK_ALIGNMENT for each in new.values()):
            return "the new frame has a variable size or is realigned"
        if any(key not in new or new[key][:3] != each[:3] for key, each in old.items()):
            return "the new frame has other slots"
        size = _number(mir_yaml.read(after, "frameInfo", "stackSize"))
        arguments = _number(mir_yaml.read(after, "frameInfo", "maxCallFrameSize"))
        spans = sorted((s.offset, s.offset + (s.size or 0)) for s in new.values() if s.offset < 0)
        spans = [(-size, arguments - size), *spans, (0, 0)]
        own = [each for each in new.values() if each.kind is not SlotKind.INCOMING]
        if (
            any(low[1] > high[0] for low, high in pairwise(spans))
            or any(each.offset >= 0 or each.offset % each.alignment for each in own)
            or any(old[key] != new[key] for key in old if key[0])
            or size % _STACK_ALIGNMENT
        ):
            return "slots of the new frame overlap or are misaligned"
        self._size = size
        return None

    def stack_pointer(self, function: FuncOp) -> Node:
        """On entry."""
        if self.is_framed[function]:
            return self.entry
        return self._floating if self._size is None else self._graph.offset(self.entry, -self._size)

    def freed_on_return(self, function: FuncOp) -> int:
        """What the prologue and the epilogue that it does not have would move the stack by."""
        return 0 if self.is_framed[function] else self._size or 0

    @property
    def has_room_for_arguments(self) -> bool:
        return self._size is not None

    def address(self, function: FuncOp, slot: Slot) -> Node:
        key = (slot.fixed, slot.index)
        if (found := self._slots[function].get(key)) is None:
            raise Unmodelled(f"the slot {slot.index} is not in the frame")
        if found.kind is SlotKind.INCOMING:
            start = self._graph.offset(self.entry, found.offset + self._cpu.pushed_by_call)
        elif found.kind is SlotKind.OUTGOING:
            start = self._graph.offset(self.stack_pointer(function), found.offset)
        elif self._size is not None and found.kind is not SlotKind.SPILL:
            start = self._graph.offset(self.entry, self._slots[self._after][key].offset)
        else:
            if (identity := (key, found.size, found.alignment)) not in self._objects:
                name = f"%stack.{slot.index}"
                self._objects[identity] = Object(name, Storage.LOCAL, found.size, found.alignment)
            start = self._graph.address(self._objects[identity])
        return self._graph.offset(start, slot.offset)

    def spill_claimed_by(self, function: FuncOp, op: Instr) -> tuple[Node, Node] | None:
        """For an access that says it is of a spill slot of the new frame: where that slot is laid
        out, and its address as an object."""
        if self._size is None or function is not self._after or len(op.memory_operands) != 1:
            return None
        [access] = op.memory_operands
        key = (False, _number(access.base, -1))
        slot = self._slots[function].get(key)
        if access.base_kind is not BaseKind.SLOT or slot is None or slot.kind is not SlotKind.SPILL:
            return None
        laid_out = self._graph.offset(self.entry, slot.offset + access.offset)
        return laid_out, self.address(function, Slot(key[1], access.offset))


def _listed(slots: Mapping[_Key, _Slot], keeps_spills: bool) -> Mapping[_Key, _Slot]:
    return {k: each for k, each in slots.items() if keeps_spills or each.kind is not SlotKind.SPILL}
