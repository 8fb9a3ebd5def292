"""Runs the shared allocator on some of a function's vector registers, and spills as LLVM does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from collections.abc import Set as AbstractSet
from contextlib import contextmanager
from dataclasses import dataclass

from ...analysis.cfg import CFG
from ...analysis.liveness import AccessTable, Liveness
from ...analysis.registers import RegisterFile, register_file
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.gcn import envelope, words_of
from ...dialects.gcn.banks import Bank, bank_of, description_of
from ...dialects.gcn.lanes import Spilled, spill_opcode
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import (
    DEBUG_USE,
    DEF,
    EARLY_CLOBBER,
    FuncOp,
    Instr,
    Reg,
    Slot,
    implicit,
    mir_yaml,
)
from ...dialects.mach.instruction import BUNDLED
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from ..mach.allocate_registers import ApplyAllocation, rewrite
from ..mach.allocator import allocate
from ..mach.allocator.problem import OutOfRegisters
from ..mach.numbering import Numbering
from ..mach.stage import checked, move, place_of
from ..ssa.edit.edges import EraseUnreachableBlocks, pruned_cfg
from .bank_change import ChangeBanks
from .bank_choice import BankChoice
from .constant_copies import RepeatConstant, copies_of_constants
from .loop_splitting import LoopSplits, SplitAtLoops, UndoSplit, useless_splits
from .occupancy_search import Search, VectorFile
from .stage import is_debug, map_registers

_MARGINS = (0, 1, 3, 8, 20)
"""While something spills, ever more registers of each kind are left free for gaps."""


class MarkDebugUses(Pattern):
    """A register that only a debugger reads must not count as live."""

    roots = (mach.GENERIC,)
    is_required = True

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if is_debug(op):
            map_registers(op, lambda each: each.with_flags(each.flags | DEBUG_USE), rewriter)


class MarkEarlyResults(Pattern):
    """A result that its opcode writes early says so, as it does once llc has read it."""

    roots = (mach.GENERIC,)
    is_required = True

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        row = description_of(op.mir_name)
        for position, entry in enumerate(op.form.data[: row.def_count] if row else ()):
            if row and row.operands[position].is_early_clobber and type(entry) is Reg:
                if not entry.flags & EARLY_CLOBBER:
                    op.set_field(position, entry.with_flags(entry.flags | EARLY_CLOBBER))
                    rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class NarrowTupleReload(Pattern):
    """The allocator reloads a tuple whole. This keeps only the words that are then read."""

    roots = (mach.RELOAD,)

    parts_read: dict[Instr, dict[int, str]]
    """For each reload, the registers that are read, by their offsets in the slot."""

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (parts := self.parts_read.get(op)) is not None:
            reloads = [move(part, Slot(op.slot.index, offset)) for offset, part in parts.items()]
            rewriter.replace(op, reloads, ())


@dataclass(eq=False, repr=False)
class LowerVGPRSpill(Pattern):
    """A spill or a reload becomes LLVM's access to scratch memory."""

    roots = (mach.SPILL, mach.RELOAD)
    is_required = True

    kind: Spilled
    file: RegisterFile
    first_object: int
    """The number of the stack object that the allocator's first slot becomes."""
    stack_pointer: str

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if isinstance(op.next_op, Instr) and BUNDLED in op.next_op.flags:
            raise error_at(op, "a VGPR would be spilled inside a bundle")
        saves = type(op) is mach.SPILL
        register = str(place_of(op.rs1 if saves else op.rd))
        size = len(self.file.units(register)) * self.file.machine.word_size
        if self.kind is Spilled.WHOLE_WAVE and size > 4:
            raise error_at(op, "a whole-wave tuple cannot be spilled")
        index, offset = self.first_object + op.slot.index, op.slot.offset
        access = mach.generic(
            spill_opcode(self.kind, bank_of(register) or Bank.VGPR, 8 * size, saves),
            Reg(register, 0 if saves else DEF),
            Slot(index),
            Reg(self.stack_pointer),
            offset,
            implicit("exec"),
        )
        place = f"%stack.{index} + {offset}" if offset else f"%stack.{index}"
        verb = f"store (s{8 * size}) into" if saves else f"load (s{8 * size}) from"
        access.set_words("memory", [f"{verb} {place}, align {min(size, 4)}, addrspace 5"])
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
    MarkEarlyResults,
    ApplyAllocation,
    NarrowTupleReload,
    LowerVGPRSpill,
    MoveSlotsToStack,
)


def allocate_whole_wave(
    function: FuncOp,
    selected: AbstractSet[int],
    pinned: AbstractSet[int],
    check: bool,
    open_units: AbstractSet[int] | None = None,
) -> dict[int, str]:
    """Allocate the selected virtual registers. Gives those of the `pinned`, which never spill."""
    cfg = _prepare(function)
    with checked(function, check):
        numbering = Numbering(function, cfg, open_units, selected.__contains__)
        names = _pin(numbering, pinned)
        numbering.problem.callee_saved = 0  # The prologue saves each of these in any case.
        numbering.problem.constants.clear()
        with _within_budget(numbering):
            allocation = allocate(numbering.problem)
        rewrite(numbering, allocation)
    _lower_spills(function, Spilled.WHOLE_WAVE)
    return {
        number: numbering.file.members(numbering.classes[name])[variable.unit]
        for number, name in names.items()
        if (variable := allocation.variables[name]) and variable.unit is not None
    }


def allocate_per_lane(function: FuncOp, pinned: AbstractSet[int], check: bool) -> None:
    """Allocate all the virtual registers that are left. The `pinned` never spill."""
    search = _search(function, _prepare(function), pinned, check)
    search.improve()
    with checked(function, check):
        rewrite(search.file.numbering, search.assignment.finish(), mach.RENAMABLE)
        if function.slots:
            parts_read = _parts_read_after_reloads(function)
            apply_once([NarrowTupleReload(parts_read)], parts_read)
        origins = copies_of_constants(function)
        apply_once([RepeatConstant(origins)], origins)
    _lower_spills(function, Spilled.PER_LANE)


def _search(function: FuncOp, cfg: CFG, pinned: AbstractSet[int], check: bool) -> Search:
    """What one kind of register has no room for goes to the other kind, and then to memory."""

    def numbered() -> VectorFile:
        numbering = Numbering(function, cfg)
        _pin(numbering, pinned)
        return VectorFile(numbering)

    def has_changed(rewrite: PlannedRewrite) -> bool:
        with checked(function, check):
            return rewrite.apply()

    file, search, copies = numbered(), None, list[Instr]()
    if (plan := LoopSplits(file, cfg)).splits and has_changed(SplitAtLoops(plan, copies)):
        file = numbered()
    for margin in _MARGINS if file.subtarget.agpr_budget else ():
        if (choice := BankChoice(file, margin)).moved and has_changed(ChangeBanks(choice)):
            file, search = numbered(), None
        search = search or _searched(file)
        if not search.spills or not file.has_room():
            break
    search = search or _searched(file)
    if outer_of := useless_splits(copies, search):
        with checked(function, check):
            apply_once([UndoSplit(outer_of)], list(function.instructions()))
        return _searched(numbered())
    return search


def _searched(file: VectorFile) -> Search:
    with _within_budget(file.numbering):
        return Search(file)


def _prepare(function: FuncOp) -> CFG:
    cfg = pruned_cfg(function.body)
    apply_once([MarkDebugUses(), MarkEarlyResults()], function.instructions())
    return cfg


def _pin(numbering: Numbering, pinned: AbstractSet[int]) -> dict[int, int]:
    """Gives the name of each."""
    names = {n: name for n in pinned if (name := numbering.name_of(n)) is not None}
    numbering.problem.pinned = set(names.values())
    for name in names.values():
        numbering.problem.constants.pop(name, None)
    return names


def _lower_spills(function: FuncOp, kind: Spilled) -> None:
    if function.slots:
        first_object = max(envelope.stack_objects(function), default=-1) + 1
        stack_pointer = envelope.info_register(function, "stackPtrOffsetReg") or "sp_reg"
        lowering = LowerVGPRSpill(kind, register_file(function), first_object, stack_pointer)
        apply_once([lowering, MoveSlotsToStack(first_object)], [*function.instructions(), function])


def registers_needed(function: FuncOp, selects: Callable[[int], bool]) -> int:
    """How many VGPRs the selected virtual registers would take, were there no others."""
    numbering = Numbering(function, CFG(function.body), None, selects)
    try:
        variables = allocate(numbering.problem).variables
    except OutOfRegisters:
        return len(numbering.open_units)
    pieces = ((p.unit or 0, v.choices.width) for v in variables if v for p in v.pieces)
    units = {unit + lane for unit, width in pieces for lane in range(width)}
    words = {words_of(numbering.file.unit_name(unit))[0] for unit in units}
    return sum(bank_of(word) is Bank.VGPR for word in words)


@contextmanager
def _within_budget(numbering: Numbering) -> Iterator[None]:
    try:
        yield
    except OutOfRegisters as shortage:
        function, op = numbering.function, numbering.ops[shortage.instruction][0]
        subtarget = Subtarget.of(function)
        budget = f"{subtarget.vgpr_budget} VGPRs"
        if bank_of(numbering.classes[shortage.name].registers[0]) is Bank.AGPR:
            budget = f"{subtarget.agpr_budget} AGPRs"
        cause = f"{function.sym_name.data} does not fit its budget of {budget}"
        raise error_at(op, f"{cause}: none is left for {op.mir_name}") from None


def _parts_read_after_reloads(function: FuncOp) -> dict[Instr, dict[int, str]]:
    """For each reload of a tuple that is not then read whole, the parts that are."""
    liveness = Liveness(function, slots=False, accesses=AccessTable(function))
    file = register_file(function)
    found: dict[Instr, dict[int, str]] = {}
    for block in liveness.cfg.blocks:
        for op, live in liveness.backwards(block):
            if type(op) is mach.RELOAD:
                units = file.units(str(place_of(op.rd)))
                if not live.issuperset(units):
                    parts, size = file.covering(live.intersection(units)), file.machine.word_size
                    found[op] = {(unit - units[0]) * size: part for unit, part in parts.items()}
    return found
