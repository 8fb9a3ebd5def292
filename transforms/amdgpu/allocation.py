"""Runs the shared allocator on some of a function's VGPRs, and writes its spills as LLVM does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from collections.abc import Set as AbstractSet

from ...analysis.cfg import CFG
from ...analysis.liveness import Liveness
from ...diagnostics.ir import PassError, error_at
from ...dialects import mach
from ...dialects.gcn import envelope, words_of
from ...dialects.gcn.lanes import Spill, Spilled
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEBUG_USE, DEF, FuncOp, Instr, Reg, Slot, implicit, mir_yaml
from ...dialects.mach.mir import BUNDLED
from ..mach.allocate_registers import rewrite
from ..mach.allocator import allocate
from ..mach.allocator.problem import OutOfRegisters
from ..mach.numbering import Numbering
from ..mach.stage import checked, expand, move
from ..ssa.edit.edges import pruned_cfg
from .stage import is_debug, map_registers


def allocate_some(
    function: FuncOp,
    kind: Spilled,
    selects: Callable[[int], bool] | None,
    pinned: AbstractSet[int],
    check: bool,
    open_units: AbstractSet[int] | None = None,
) -> dict[int, str]:
    """Allocate the selected virtual registers. Gives those of the `pinned`, which never spill."""
    cfg: CFG = pruned_cfg(function.body)
    for op in filter(is_debug, function.instructions()):
        map_registers(op, lambda each: each.with_flags(each.flags | DEBUG_USE))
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
            _narrow_reloads(function)
    _lower_spills(function, kind)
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


def _narrow_reloads(function: FuncOp) -> None:
    """The allocator reloads a tuple whole. Keep only the words that are then read."""
    liveness = Liveness(function, slots=False)
    units = liveness.accesses.file.units
    narrowed: dict[Instr, list[Instr]] = {}
    for block in liveness.cfg.blocks:
        for op, live in liveness.backwards(block):
            if type(op) is mach.RELOAD and isinstance(slot := op.form.data[1], Slot):
                words = words_of(str(op.form.registers[0].name))
                read = [n for n, word in enumerate(words) if units(word)[0] in live]
                if len(read) < len(words):
                    narrowed[op] = [move(words[n], Slot(slot.index, 4 * n)) for n in read]
    for op, reloads in narrowed.items():
        expand(op, reloads)


def _lower_spills(function: FuncOp, kind: Spilled) -> None:
    """The allocator's slots become stack objects of the MIR function."""
    if not function.slots:
        return
    present = envelope.stack_objects(function)
    first = max(present, default=-1) + 1
    added = [
        {"id": first + index, "type": "spill-slot", "size": slot.size, "alignment": slot.alignment}
        for index, slot in enumerate(function.slots)
    ]
    base = envelope.info_register(function, "stackPtrOffsetReg") or "sp_reg"
    for op in function.instructions():
        if type(op) is mach.SPILL or type(op) is mach.RELOAD:
            if isinstance(op.next_op, Instr) and BUNDLED in op.next_op.flags:
                raise error_at(op, "a VGPR would be spilled inside a bundle")
            expand(op, list(_scratch_access(op, kind, first, base)))
    function.slots = ()
    mir_yaml.write(function, "stack", value=[*present.values(), *added])
    mir_yaml.write(function, envelope.INFO, "hasSpilledVGPRs", value="true")


def _scratch_access(op: Instr, kind: Spilled, first_slot: int, base: str) -> Iterator[Instr]:
    saves = type(op) is mach.SPILL
    slot, register = op.form.data if saves else op.form.data[::-1]
    assert isinstance(slot, Slot) and isinstance(register, Reg)
    width, index = len(words_of(str(register.name))), first_slot + slot.index
    if kind is Spilled.WHOLE_WAVE and width > 1:
        raise error_at(op, "a whole-wave tuple cannot be spilled")
    moved = Reg(register.name, 0 if saves else DEF)
    fields = moved, Slot(index), Reg(base), slot.offset, implicit("exec")
    access = mach.generic(Spill(kind, width, saves).opcode, *fields)
    place = f"%stack.{index} + {slot.offset}" if slot.offset else f"%stack.{index}"
    verb = f"store (s{32 * width}) into" if saves else f"load (s{32 * width}) from"
    access.set_words("memory", [f"{verb} {place}, align 4, addrspace 5"])
    yield access
