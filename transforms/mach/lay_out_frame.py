"""Gives slots their offsets, and a function its prologues and epilogues."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Block
from xdsl.rewriter import InsertPoint

from ...analysis.cfg import Edge, edges_into
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import Flow, FuncOp, Instr, Machine, Slot, SlotKind
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from ..ssa.edit.edges import join_edges
from .frame_plan import FramePlan, plan_frame
from .shrink_wrapping import edges_into_frame
from .stage import MachinePass, first_instruction, pruned_code


@dataclass(eq=False, repr=False)
class AddressSlots(Pattern):
    """Each slot that an instruction names becomes an offset from the stack or frame pointer."""

    roots = (Instr,)
    is_required = True

    machine: Machine
    plan: FramePlan

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op.parent is None or op.parent.parent is not self.plan.code.cfg.region:
            return
        # From the last, since a target may put several fields in the place of one.
        entries = op.form.data
        for position in reversed(range(len(entries))):
            if type(entry := entries[position]) is Slot:
                for each in self.machine.address_slot(op, position, *self._address(entry)):
                    rewriter.insert_before(each, op)
                rewriter.notify_op_modified(op)

    def _address(self, named: Slot) -> tuple[str, int]:
        slot, layout = self.plan.slots[named.index], self.plan.layout
        offset = (slot.offset or 0) + named.offset
        is_dynamic = mach.DYNAMIC_FRAME in self.plan.function.attributes
        if is_dynamic and slot.kind is not SlotKind.OUTGOING:
            return self.machine.frame_pointer, offset - layout.body - layout.record
        return self.machine.stack_pointer, offset


@dataclass(eq=False, repr=False)
class BuildFrame(PlannedRewrite):
    """A function gets its prologues and its epilogues, neither of which is right alone."""

    roots = (FuncOp,)
    is_required = True

    machine: Machine
    plan: FramePlan

    @property
    def root(self) -> FuncOp:
        return self.plan.function

    def carry_out(self, rewriter: Rewriter) -> None:
        function, layout = self.root, self.plan.layout
        if size := layout.head + layout.body:
            for last in self._framed_exits():
                rewriter.insert(self.machine.epilogue(layout), InsertPoint.before(last))
            for block in self._join_entries():
                start = InsertPoint.before(first_instruction(block))
                prologue = rewriter.insert(self.machine.prologue(layout), start)
                for op in prologue if block is self.plan.code.cfg.entry else ():
                    op.location = function.location  # A debugger stops after such code.
        function.slots = self.plan.slots
        function.attributes[mach.FRAME_SIZE] = IntegerAttr(size, i64)
        rewriter.notify_op_modified(function)

    def _framed_exits(self) -> list[Instr]:
        code, framed = self.plan.code, self.plan.framed
        exits = [node for node, targets in enumerate(code.cfg.succs) if not targets]
        lasts = [code.ops[node][-1] for node in exits if framed is None or node in framed]
        leaving = [op for op in lasts if op.opcode.flow is Flow.EXIT]
        return [op for op in leaving if type(op) is not mach.UNREACHABLE]

    def _join_entries(self) -> list[Block]:
        """The blocks that make the frame. One is added where edges from inside it enter too."""
        if self.plan.framed is None:
            return [self.plan.code.cfg.entry]
        entries: dict[Block, list[Edge]] = defaultdict(list)
        for edge in edges_into_frame(self.plan.code, self.plan.framed):
            entries[edge.target].append(edge)
        return [
            target if len(edges) == len(edges_into(target)) else join_edges(edges)
            for target, edges in entries.items()
        ]


@dataclass(frozen=True)
class LayOutFramePass(MachinePass):
    """Places the slots of a frame of any size, and saves the callee-saved registers in use.

    Each `Slot` field becomes an offset from the stack or frame pointer; a slot that nothing names
    takes no room. With `shrink_wrap`, a path that needs no frame runs without a prologue. The
    prologue of a function with `ext.stack_guard_size` touches each page of a large frame.
    """

    name = "mach-lay-out-frame"
    patterns = (AddressSlots, BuildFrame)

    shrink_wrap: bool = True

    def run(self, function: FuncOp, machine: Machine) -> None:
        if mach.FRAME_SIZE in function.attributes:
            raise error_at(function, "this function's frame is laid out already")
        code = pruned_code(function)
        if code.cfg.entry.first_use is not None:
            raise error_at(function, "a branch to the entry block would repeat the prologue")
        shrink_wrap = self.shrink_wrap and not wants_small_code(function)
        plan = plan_frame(code, machine, shrink_wrap)
        if plan.addressing:
            apply_once([AddressSlots(machine, plan)], plan.addressing)
        BuildFrame(machine, plan).apply()
