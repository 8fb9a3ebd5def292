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
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block

from ...analysis.cfg import CFG
from ...analysis.liveness import AccessTable, instructions_of
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.interfaces import FRAME_POINTER
from ...dialects.mach import Flow, FrameLayout, FrameSlot, FuncOp, Instr, Machine, SlotKind
from ...dialects.mach.common import ALIGNED_STACK
from ...dialects.mach.exceptions import PERSONALITY
from ...dialects.mach.machine import probe_interval
from ...ir import operands_of
from .shrink_wrapping import framed_blocks


@dataclass(frozen=True)
class FramePlan:
    function: FuncOp
    cfg: CFG
    slots: list[FrameSlot]
    """Each with its offset from the stack pointer after the prologue."""
    layout: FrameLayout
    addressing: list[Instr]
    """The instructions that name a slot."""
    framed: set[Block] | None
    """The blocks that have a frame, unless all do."""


def plan_frame(function: FuncOp, machine: Machine, cfg: CFG, shrink_wrap: bool) -> FramePlan:
    survey = _Survey(function, machine, cfg)
    slots, layout = _place(function, machine, survey)
    framed = framed_blocks(cfg, survey.needy) if shrink_wrap and not survey.always else None
    return FramePlan(function, cfg, slots, layout, survey.addressing, framed)


class _Survey:
    """What a function's code asks of its frame."""

    def __init__(self, function: FuncOp, machine: Machine, cfg: CFG) -> None:
        accesses = AccessTable(function)
        file = accesses.file
        self.is_dynamic = mach.DYNAMIC_FRAME in function.attributes
        chain = function.attributes.get(FRAME_POINTER)
        self.always = chain == StringAttr("all")
        """Whether every path needs the frame."""
        frame_pointer = [machine.frame_pointer] if self.is_dynamic or self.always else []
        preserved = [*dict.fromkeys([*file.preserved(function), *frame_pointer])]
        guarded = file.units_of(preserved)
        stack = file.units_of([machine.stack_pointer, *frame_pointer])
        written = set(file.units_of(frame_pointer))
        self.needy: set[Block] = set()
        self.addressing: list[Instr] = []
        self.used_slots: set[int] = set()
        self.calls = False
        throw_loses_registers = PERSONALITY not in function.attributes
        slot_count = len(function.slots)
        idle: set[int] = set()  # The `id`s of accesses that ask nothing of the frame.
        for block in cfg.blocks:
            for op in instructions_of(block):
                reads, defines, writes = found = accesses[op]
                if operands_of(op) or op.results:
                    raise error_at(
                        op, "a virtual register is left: run mach-allocate-registers first"
                    )
                if id(found) in idle and not machine.needs_frame(op):
                    continue
                slots = [~place for place in reads | defines if place < 0]
                if slots:
                    if max(slots) >= slot_count:
                        raise error_at(op, f"the frame has no slot {max(slots)}")
                    self.addressing.append(op)
                    self.used_slots.update(slots)
                if op.opcode.flow is Flow.EXIT and not slots and not machine.needs_frame(op):
                    continue
                calls = op.opcode.is_call or machine.needs_frame(op)
                if type(op) is mach.ASM:
                    calls = ALIGNED_STACK in op.flags
                    _check_clobbers(op, machine, self.is_dynamic or chain is not None)
                self.calls |= calls
                if op.opcode.is_call and machine.return_address:
                    written.update(file.units(machine.return_address))
                if op.opcode.flow is Flow.INVOKE and throw_loses_registers:
                    written.update(range(file.count))
                written |= writes & guarded
                if calls or slots or writes & guarded or (reads | defines) & stack:
                    self.needy.add(block)
                elif type(op) is not mach.ASM:
                    idle.add(id(found))
        self.saved = tuple(each for each in preserved if not written.isdisjoint(file.units(each)))
        self.has_record = chain is not None and (self.always or self.is_dynamic or self.calls)
        self.record = 0
        if self.has_record:
            own = (machine.frame_pointer, machine.return_address)
            saved, self.record = machine.frame_record([x for x in self.saved if x not in own])
            self.saved = tuple(saved)


def _check_clobbers(op: Instr, machine: Machine, has_frame_pointer: bool) -> None:
    if has_frame_pointer and any(x.name == machine.frame_pointer for x in op.form.registers):
        cause = f"inline assembly cannot have {machine.frame_pointer}, the frame pointer here"
        raise error_at(op, cause)


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment


def _place(
    function: FuncOp, machine: Machine, survey: _Survey
) -> tuple[list[FrameSlot], FrameLayout]:
    slots = list(function.slots)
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
            slots[index] = replace(slots[index], offset=end)
    locals_ = [
        index
        for kind in (SlotKind.LOCAL, SlotKind.BUFFER, SlotKind.GUARD)
        for index in sorted(by_kind[kind], key=lambda index: slots[index].size)
    ]
    for index in [*by_kind[SlotKind.SPILL], *locals_]:
        start = _aligned(end, max(slots[index].alignment, 1))
        slots[index] = replace(slots[index], offset=start)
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
        slots[index] = replace(slots[index], offset=(slots[index].offset or 0) + above + body)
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
