"""Where a frame's slots lie, which registers it saves, and which blocks have it.

    incoming arguments
    ------------------  the stack pointer at the call
    return address, if a call pushes it
    incoming slots at negative offsets  \\ the head
    saved registers                     /  <- the frame pointer, if there is one
    the guard word, then the buffers    \\
    locals, the largest farthest         |
    spill slots                          | the body
    outgoing arguments                  /  <- the stack pointer
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr

from ...analysis.machine_code import Footprint, MachineCode
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.interfaces import FRAME_POINTER
from ...dialects.mach import Flow, FrameLayout, FrameSlot, FuncOp, Instr, Machine, SlotKind
from ...dialects.mach.common import ALIGNED_STACK
from ...dialects.mach.exceptions import PERSONALITY
from ...dialects.mach.machine import probe_interval
from .shrink_wrapping import framed_blocks


@dataclass(frozen=True)
class FramePlan:
    function: FuncOp
    code: MachineCode
    slots: list[FrameSlot]
    """Each with its offset from the stack pointer after the prologue."""
    layout: FrameLayout
    addressing: list[Instr]
    """The instructions that name a slot."""
    framed: set[int] | None
    """The blocks that have a frame, unless all do."""


def plan_frame(code: MachineCode, machine: Machine, shrink_wrap: bool) -> FramePlan:
    survey = _Survey(code, machine)
    slots, layout = _place(code.function, machine, survey)
    framed = framed_blocks(code, survey.needy) if shrink_wrap and not survey.always else None
    return FramePlan(code.function, code, slots, layout, survey.addressing, framed)


class _Survey:
    """What a function's code asks of its frame."""

    def __init__(self, code: MachineCode, machine: Machine) -> None:
        self._function = function = code.function
        self._machine, self._bits = machine, code.bits
        self.is_dynamic = mach.DYNAMIC_FRAME in function.attributes
        chain = function.attributes.get(FRAME_POINTER)
        self.always = chain == StringAttr("all")
        """Whether every path needs the frame."""
        frame_pointer = [machine.frame_pointer] if self.is_dynamic or self.always else []
        preserved = [*dict.fromkeys([*code.bits.file.preserved(function), *frame_pointer])]
        self._written = code.bits.of_registers(frame_pointer)
        self.needy: set[int] = set()
        self.addressing: list[Instr] = []
        self.used_slots: set[int] = set()
        self.calls = False
        guarded = code.bits.of_registers(preserved)
        stack = code.bits.of_registers([machine.stack_pointer, *frame_pointer])
        needs_frame = machine.needs_frame
        for node, footprints in enumerate(code.footprints):
            named = written = 0
            for op, each in zip(code.ops[node], footprints):  # noqa: B905
                if (each.is_plain and not needs_frame(op)) or self._meet(op, each, node):
                    named |= each.named
                    written |= each.writes
            if written & guarded or named & stack:
                self.needy.add(node)
                self._written |= written
        self.saved = tuple(x for x in preserved if self._written & code.bits.of_registers([x]))
        self.has_record = chain is not None and (self.always or self.is_dynamic or self.calls)
        self.record = 0
        if self.has_record:
            own = (machine.frame_pointer, machine.return_address)
            saved, self.record = machine.frame_record([x for x in self.saved if x not in own])
            self.saved = tuple(saved)

    def _meet(self, op: Instr, footprint: Footprint, node: int) -> bool:
        """Note what an instruction needs. Says whether its registers count: an exit's do not."""
        machine, opcode, attributes = self._machine, op.opcode, self._function.attributes
        calls = opcode.is_call or machine.needs_frame(op)
        if slots := footprint.slots:
            self.addressing.append(op)
            self.used_slots.update(slots)
        elif not calls and opcode.flow is Flow.EXIT:
            return False
        if type(op) is mach.ASM:
            calls = ALIGNED_STACK in op.flags
            _check_clobbers(op, machine, self.is_dynamic or FRAME_POINTER in attributes)
        if calls or slots:
            self.calls |= calls
            self.needy.add(node)
        if opcode.is_call and machine.return_address:
            self._written |= self._bits.of(self._bits.file.units(machine.return_address))
        if opcode.is_call and opcode.is_terminator and PERSONALITY not in attributes:
            self._written |= (1 << self._bits.file.count) - 1  # A throw loses every register.
        return True


def _check_clobbers(op: Instr, machine: Machine, has_frame_pointer: bool) -> None:
    if has_frame_pointer and any(x.name == machine.frame_pointer for x in op.form.registers):
        cause = f"inline assembly cannot have {machine.frame_pointer}, the frame pointer here"
        raise error_at(op, cause)


def _slots_named(op: Instr) -> list[int]:
    return [entry.index for entry in op.form.data if type(entry) is mach.Slot]


def _placed(slot: FrameSlot, offset: int) -> FrameSlot:
    return FrameSlot(slot.size, slot.alignment, slot.kind, offset)


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment


def _place(
    function: FuncOp, machine: Machine, survey: _Survey
) -> tuple[list[FrameSlot], FrameLayout]:
    slots = list(function.slots)
    if (last := max(survey.used_slots, default=-1)) >= len(slots):
        op = next(op for op in survey.addressing if last in _slots_named(op))
        raise error_at(op, f"the frame has no slot {last}")
    by_kind: dict[SlotKind, list[int]] = defaultdict(list)
    for index in sorted(survey.used_slots):
        by_kind[slots[index].kind].append(index)
        if slots[index].alignment > machine.stack_alignment:
            cause = f"a slot is aligned to more than the stack's {machine.stack_alignment} bytes"
            raise error_at(function, cause)

    outgoing = [slot for slot in slots if slot.kind is SlotKind.OUTGOING]
    end = max(((slot.offset or 0) + slot.size for slot in outgoing), default=0)
    end = _aligned(end, machine.stack_alignment if survey.is_dynamic else 1)
    for index in by_kind[SlotKind.OUTGOING]:
        if slots[index].offset is None:
            slots[index] = _placed(slots[index], end)
    locals_ = [
        index
        for kind in (SlotKind.LOCAL, SlotKind.BUFFER, SlotKind.GUARD)
        for index in sorted(by_kind[kind], key=lambda index: slots[index].size)
    ]
    for index in [*by_kind[SlotKind.SPILL], *locals_]:
        start = _aligned(end, max(slots[index].alignment, 1))
        slots[index] = _placed(slots[index], start)
        end = start + slots[index].size

    incoming = [index for index, slot in enumerate(slots) if slot.kind is SlotKind.INCOMING]
    variadic = -min([0, *(slots[index].offset or 0 for index in incoming)])
    head = _aligned(variadic + machine.word_size * len(survey.saved), machine.head_alignment)
    above = machine.pushed_by_call + head
    body = (
        _aligned(above + end, machine.stack_alignment) - above
        if end or survey.calls or survey.is_dynamic
        else 0
    )
    for index in incoming:
        slots[index] = _placed(slots[index], (slots[index].offset or 0) + above + body)
    interval = _interval_if_probed(function, machine, head, body)
    has_pointer = survey.is_dynamic or survey.has_record
    return slots, FrameLayout(survey.saved, head, body, has_pointer, interval, survey.record)


def _interval_if_probed(function: FuncOp, machine: Machine, head: int, body: int) -> int | None:
    """A small frame needs no probe: the next call, or the next prologue, touches the stack."""
    interval, most = probe_interval(function), machine.most_unprobed
    if interval is None:
        return None
    if most is None:
        return interval if head + body + machine.pushed_by_call > interval else None
    return interval if body > most or head + body + most > interval else None
