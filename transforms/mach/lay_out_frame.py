"""Gives slots their offsets, and a function its prologues and epilogues.

    incoming arguments
    ------------------  the stack pointer at the call
    return address, if a call pushes it
    incoming slots at negative offsets  \\ the head
    saved registers                     /  <- the frame pointer, if there is one
    locals, the largest farthest        \\
    spill slots                          | the body
    outgoing arguments                  /  <- the stack pointer
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, edges_into
from ...analysis.liveness import AccessTable, instructions_of
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import Flow, FrameLayout, FrameSlot, FuncOp, Instr, Machine, Slot, SlotKind
from ...ir import operands_of
from ..ssa.edit.edges import join_edges, pruned_cfg
from .shrink_wrapping import edges_into_frame, framed_blocks
from .stage import MachinePass, first_instruction, insert_all, last_instruction


@dataclass(frozen=True)
class LayOutFramePass(MachinePass):
    """Places the slots of a frame of any size, and saves the callee-saved registers in use.

    Each `Slot` field becomes an offset from the stack or frame pointer; a slot that nothing names
    takes no room. With `shrink_wrap`, a path that needs no frame runs without a prologue.
    """

    name = "mach-lay-out-frame"

    shrink_wrap: bool = True

    def run(self, function: FuncOp, machine: Machine) -> None:
        if mach.FRAME_SIZE in function.attributes:
            raise error_at(function, "this function's frame is laid out already")
        cfg = pruned_cfg(function.body)
        if cfg.entry.first_use is not None:
            raise error_at(function, "a branch to the entry block would repeat the prologue")
        survey = _Survey(function, machine, cfg)
        slots, layout = _place(function, machine, survey)
        for op in survey.addressing:
            _address_slots(op, machine, slots, layout)
        if layout.head or layout.body:
            framed = framed_blocks(cfg, survey.needy) if self.shrink_wrap else None
            _add_prologues(cfg, framed, machine, layout)
        function.slots = slots
        function.attributes[mach.FRAME_SIZE] = IntegerAttr(layout.head + layout.body, i64)


class _Survey:
    """What a function's code asks of its frame."""

    def __init__(self, function: FuncOp, machine: Machine, cfg: CFG) -> None:
        accesses = AccessTable(function)
        file = accesses.file
        self.is_dynamic = mach.DYNAMIC_FRAME in function.attributes
        pointers = [machine.stack_pointer, *[machine.frame_pointer] * self.is_dynamic]
        preserved = [*dict.fromkeys([*file.preserved(function), *pointers[1:]])]
        guarded, stack = file.units_of(preserved), file.units_of(pointers)
        written = set(file.units_of(pointers[1:]))
        self.needy: set[Block] = set()
        self.addressing: list[Instr] = []
        self.used_slots: set[int] = set()
        self.calls = False
        slot_count = len(function.slots)
        for block in cfg.blocks:
            for op in instructions_of(block):
                reads, defines, writes = accesses[op]
                if operands_of(op) or op.results:
                    raise error_at(
                        op, "a virtual register is left: run mach-allocate-registers first"
                    )
                slots = [~place for place in reads | defines if place < 0]
                if slots:
                    if max(slots) >= slot_count:
                        raise error_at(op, f"the frame has no slot {max(slots)}")
                    self.addressing.append(op)
                    self.used_slots.update(slots)
                if op.opcode.flow is Flow.EXIT and not slots and not machine.needs_frame(op):
                    continue
                calls = op.opcode.is_call or machine.needs_frame(op)
                self.calls |= calls
                if op.opcode.is_call and machine.return_address:
                    written.update(file.units(machine.return_address))
                if op.opcode.flow is Flow.INVOKE:  # A throw loses every register.
                    written.update(range(file.count))
                written |= writes & guarded
                if calls or slots or writes & guarded or (reads | defines) & stack:
                    self.needy.add(block)
        self.saved = tuple(each for each in preserved if not written.isdisjoint(file.units(each)))


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment


def _place(
    function: FuncOp, machine: Machine, survey: _Survey
) -> tuple[list[FrameSlot], FrameLayout]:
    """The slots, each with its offset from the stack pointer after the prologue, and the sizes."""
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
    locals_ = sorted(by_kind[SlotKind.LOCAL], key=lambda index: slots[index].size)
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
    return slots, FrameLayout(survey.saved, head, body, survey.is_dynamic)


def _address_slots(
    op: Instr, machine: Machine, slots: Sequence[FrameSlot], layout: FrameLayout
) -> None:
    # From the last, since a target may put several fields in the place of one.
    for position, entry in reversed(list(enumerate(op.form.data))):
        if type(entry) is Slot:
            slot = slots[entry.index]
            base, offset = machine.stack_pointer, (slot.offset or 0) + entry.offset
            if layout.has_frame_pointer and slot.kind is not SlotKind.OUTGOING:
                base, offset = machine.frame_pointer, offset - layout.body
            insert_all(machine.address_slot(op, position, base, offset), op)


def _add_prologues(
    cfg: CFG, framed: set[Block] | None, machine: Machine, layout: FrameLayout
) -> None:
    for block in cfg.blocks:
        last = last_instruction(block)
        leaves = last.opcode.flow is Flow.EXIT and type(last) is not mach.UNREACHABLE
        if leaves and (framed is None or block in framed):
            insert_all(machine.epilogue(layout), last)
    if framed is None:
        insert_all(machine.prologue(layout), first_instruction(cfg.entry))
        return
    entries: dict[Block, list[Edge]] = defaultdict(list)
    for edge in edges_into_frame(cfg, framed):
        entries[edge.target].append(edge)
    for target, edges in entries.items():
        block = target if len(edges) == len(edges_into(target)) else join_edges(edges)
        insert_all(machine.prologue(layout), first_instruction(block))
