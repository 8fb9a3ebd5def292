"""A part of a method that can be compiled alone, and entered while the method runs.

The region is some of one loop's blocks, with the header as the only way in. Its function takes the
slots of the frame that it uses. Each way out, be it the loop's end, a path that was left out or a
handler, is a call that never returns, and passes the slots that the region may have changed.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

from .classes import MemberRef
from .descriptors import OBJECT, descriptor_of
from .flow import NOTHING, BasicBlock, Flow
from .hierarchy import Hierarchy
from .opcodes import Family
from .verifier.frames import stated_frames

_MAPS_ARE_CHECKED_SINCE = 7
_ANY_OBJECT = descriptor_of(OBJECT)


@dataclass(frozen=True)
class Transfer:
    """The values that change hands at the start of a block."""

    block: BasicBlock
    slots: tuple[int, ...]
    """The locals are counted first, and then the stack."""
    kinds: str


def _transfer(block: BasicBlock, wanted_locals: int) -> Transfer:
    frame, live = block.locals + block.stack, block.live_locals & wanted_locals
    slots = tuple(
        slot
        for slot, kind in enumerate(frame)
        if kind != NOTHING and (slot >= len(block.locals) or live >> slot & 1)
    )
    return Transfer(block, slots, "".join(frame[slot] for slot in slots))


@dataclass(frozen=True)
class LoopRegion:
    flow: Flow
    header: BasicBlock
    blocks: frozenset[BasicBlock]

    @classmethod
    def around(cls, flow: Flow, header: BasicBlock, usable: Container[BasicBlock]) -> LoopRegion:
        """The usable blocks that lie on a way from the header back to it."""
        later = {block for block in flow.blocks[flow.blocks.index(header) :] if block in usable}
        sources: dict[BasicBlock, list[BasicBlock]] = {header: []}
        reached = [header]
        for block in reached:
            for target in block.targets():
                if target in later and target not in sources:
                    reached.append(target)
                    sources[target] = []
                if target in sources:
                    sources[target].append(block)
        blocks, pending = {header}, [header]
        while pending:
            found = set(sources[pending.pop()]) - blocks
            blocks |= found
            pending += found
        return cls(flow, header, frozenset(blocks))

    @cached_property
    def size(self) -> int:
        """In bytes of bytecode."""
        starts = sorted(block.offset for block in self.flow.blocks)
        ends = dict(zip(starts, [*starts[1:], len(self.flow.code.bytecode)], strict=True))
        return sum(ends[block.offset] - block.offset for block in self.blocks)

    @cached_property
    def written_locals(self) -> int:
        bits = 0
        for block in self.blocks:
            bits |= block.written_locals
        return bits

    @cached_property
    def entry(self) -> Transfer:
        used = self.written_locals
        for block in self.blocks:
            for instruction in block.instructions:
                if instruction.opcode.family is Family.LOAD:
                    used |= 1 << instruction.operand
        return _transfer(self.header, used)

    @cached_property
    def exits(self) -> dict[BasicBlock, Transfer]:
        inside = (block for block in self.flow.blocks if block in self.blocks)
        targets = dict.fromkeys(target for block in inside for target in block.targets())
        return {to: _transfer(to, self.written_locals) for to in targets if to not in self.blocks}

    def exit_name(self, way_out: Transfer) -> MemberRef:
        """What the function calls to go on at that block. No class has such a method."""
        types = way_out.kinds.replace("L", _ANY_OBJECT)
        owner = self.flow.method.owner.name
        return MemberRef(owner, f"<resume {way_out.block.offset}>", f"({types})V")

    def name(self, hierarchy: Hierarchy) -> MemberRef:
        """The function's own. Its descriptor has what is known of the references' classes."""
        stated = self._stated_types(hierarchy)
        types = (
            stated.get(slot, _ANY_OBJECT) if kind == "L" else kind
            for slot, kind in zip(self.entry.slots, self.entry.kinds, strict=True)
        )
        owner = self.flow.method.owner.name
        return MemberRef(owner, f"<loop {self.header.offset}>", f"({''.join(types)})V")

    def _stated_types(self, hierarchy: Hierarchy) -> dict[int, str]:
        """By slot, the classes that the stack map gives and the verifier has made sure of."""
        method = self.flow.method
        is_checked = method.owner.java_version >= _MAPS_ARE_CHECKED_SINCE
        if not is_checked or method.owner.resolver or hierarchy.interface_checks(method):
            return {}
        frames = stated_frames(method, self.flow.code, range(len(self.flow.code.bytecode)))
        frame = next((frame for offset, frame in frames if offset == self.header.offset), None)
        types = enumerate(frame.locals + frame.stack if frame else ())
        return {slot: type_ for slot, type_ in types if _is_sure(type_, hierarchy)}


def _is_sure(type_: str, hierarchy: Hierarchy) -> bool:
    """The verifier lets any object pass for an interface."""
    element = type_.lstrip("[")
    if not element.startswith("L"):
        return element != type_
    cls = hierarchy.find(element[1:-1])
    return cls is not None and not cls.is_interface
