"""Runs the shared allocator on some of a function's VGPRs, and writes its spills as LLVM does."""

from __future__ import annotations

from collections.abc import Callable
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

from ...analysis.cfg import CFG
from ...analysis.liveness import AccessTable, Liveness
from ...diagnostics.ir import PassError, error_at
from ...dialects import mach
from ...dialects.gcn import envelope, words_of
from ...dialects.gcn.lanes import Spill, Spilled
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEBUG_USE, DEF, FuncOp, Instr, Reg, Slot, implicit, mir_yaml
from ...dialects.mach.instruction import BUNDLED
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.allocate_registers import ApplyAllocation, rewrite
from ..mach.allocator import allocate
from ..mach.allocator.problem import OutOfRegisters
from ..mach.numbering import Numbering
from ..mach.stage import checked, move, place_of
from ..ssa.edit.edges import EraseUnreachableBlocks, pruned_cfg
from .stage import is_debug, map_registers


class MarkDebugUses(Pattern):
    """A register that only a debugger reads must not count as live."""

    roots = (mach.GENERIC,)
    is_required = True

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if is_debug(op):
            map_registers(op, lambda each: each.with_flags(each.flags | DEBUG_USE), rewriter)


@dataclass(eq=False, repr=False)
class NarrowTupleReload(Pattern):
    """The allocator reloads a tuple whole. This keeps only the words that are then read."""

    roots = (mach.RELOAD,)

    words_read: dict[Instr, list[int]]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (read := self.words_read.get(op)) is not None:
            words = words_of(str(place_of(op.rd)))
            rewriter.replace(op, [move(words[n], Slot(op.slot.index, 4 * n)) for n in read], ())


@dataclass(eq=False, repr=False)
class LowerVGPRSpill(Pattern):
    """A spill or a reload becomes LLVM's access to scratch memory."""

    roots = (mach.SPILL, mach.RELOAD)
    is_required = True

    kind: Spilled
    first_object: int
    """The number of the stack object that the allocator's first slot becomes."""
    stack_pointer: str

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if isinstance(op.next_op, Instr) and BUNDLED in op.next_op.flags:
            raise error_at(op, "a VGPR would be spilled inside a bundle")
        saves = type(op) is mach.SPILL
        register = str(place_of(op.rs1 if saves else op.rd))
        width = len(words_of(register))
        if self.kind is Spilled.WHOLE_WAVE and width > 1:
            raise error_at(op, "a whole-wave tuple cannot be spilled")
        index, offset = self.first_object + op.slot.index, op.slot.offset
        access = mach.generic(
            Spill(self.kind, width, saves).opcode,
            Reg(register, 0 if saves else DEF),
            Slot(index),
            Reg(self.stack_pointer),
            offset,
            implicit("exec"),
        )
        place = f"%stack.{index} + {offset}" if offset else f"%stack.{index}"
        verb = f"store (s{32 * width}) into" if saves else f"load (s{32 * width}) from"
        access.set_words("memory", [f"{verb} {place}, align 4, addrspace 5"])
        rewriter.replace(op, access)


@dataclass(eq=False, repr=False)
class MoveSlotsToStack(Pattern):
    """The allocator's slots become stack objects of the MIR function."""

    roots = (FuncOp,)
    is_required = True

    first_object: int

    def rewrite(self, op: FuncOp, rewriter: Rewriter) -> None:
        added = [
            {"id": number, "type": "spill-slot", "size": slot.size, "alignment": slot.alignment}
            for number, slot in enumerate(op.slots, self.first_object)
        ]
        if added:
            op.slots = ()
            mir_yaml.write(op, "stack", value=[*envelope.stack_objects(op).values(), *added])
            mir_yaml.write(op, envelope.INFO, "hasSpilledVGPRs", value="true")
            rewriter.notify_op_modified(op)


ALLOCATION_PATTERNS = (
    EraseUnreachableBlocks,
    MarkDebugUses,
    ApplyAllocation,
    NarrowTupleReload,
    LowerVGPRSpill,
    MoveSlotsToStack,
)


def allocate_some(
    function: FuncOp,
    kind: Spilled,
    selects: Callable[[int], bool] | None,
    pinned: AbstractSet[int],
    check: bool,
    open_units: AbstractSet[int] | None = None,
) -> dict[int, str]:
    """Allocate the selected virtual registers. Gives those of the `pinned`, which never spill."""
    cfg = pruned_cfg(function.body)
    apply_once([MarkDebugUses()], filter(is_debug, function.instructions()))
    with checked(function, check):
        numbering = Numbering(function, cfg, open_units, selects)
        problem = numbering.problem
        names = {n: name for n in pinned if (name := numbering.name_of(n)) is not None}
        problem.pinned = set(names.values())
        if kind is Spilled.WHOLE_WAVE:  # The prologue saves each of these, callee-saved or not.
            problem.callee_saved = 0
        for name in problem.pinned if kind is Spilled.PER_LANE else list(problem.constants):
            problem.constants.pop(name, None)
        try:
            allocation = allocate(problem)
        except OutOfRegisters as shortage:
            raise _over_budget(function, numbering.ops[shortage.instruction][0]) from None
        rewrite(numbering, allocation, mach.RENAMABLE if kind is Spilled.PER_LANE else 0)
        if function.slots and kind is Spilled.PER_LANE:
            words_read = _words_read_after_reloads(function)
            apply_once([NarrowTupleReload(words_read)], words_read)
    if function.slots:
        first_object = max(envelope.stack_objects(function), default=-1) + 1
        stack_pointer = envelope.info_register(function, "stackPtrOffsetReg") or "sp_reg"
        patterns = LowerVGPRSpill(kind, first_object, stack_pointer), MoveSlotsToStack(first_object)
        apply_once(patterns, [*function.instructions(), function])
    return {
        number: numbering.file.members(numbering.classes[name])[variable.unit]
        for number, name in names.items()
        if (variable := allocation.variables[name]) and variable.unit is not None
    }


def registers_needed(function: FuncOp, selects: Callable[[int], bool]) -> int:
    """How many VGPRs the selected virtual registers would take, were there no others."""
    problem = Numbering(function, CFG(function.body), None, selects).problem
    try:
        variables = allocate(problem).variables
    except OutOfRegisters:
        return problem.unit_count
    pieces = ((p.unit or 0, v.choices.width) for v in variables if v for p in v.pieces)
    return len({unit + lane for unit, width in pieces for lane in range(width)})


def _over_budget(function: FuncOp, op: Instr) -> PassError:
    name, budget = function.sym_name.data, Subtarget.of(function).vgpr_budget
    cause = f"{name} does not fit its budget of {budget} VGPRs: none is left for {op.mir_name}"
    return error_at(op, cause)


def _words_read_after_reloads(function: FuncOp) -> dict[Instr, list[int]]:
    """For each reload of a tuple that is not then read whole, the words that are."""
    liveness = Liveness(function, slots=False, accesses=AccessTable(function))
    units = liveness.accesses.file.units
    found: dict[Instr, list[int]] = {}
    for block in liveness.cfg.blocks:
        for op, live in liveness.backwards(block):
            if type(op) is mach.RELOAD:
                words = words_of(str(place_of(op.rd)))
                read = [n for n, word in enumerate(words) if units(word)[0] in live]
                if len(read) < len(words):
                    found[op] = read
    return found
