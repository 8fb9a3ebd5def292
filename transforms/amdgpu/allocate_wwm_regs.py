"""Allocates the values that need every lane of a VGPR, before any per-lane value is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...analysis.registers import register_file
from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import WWMState, envelope, words_of
from ...dialects.gcn.lanes import physical_words, with_strictness
from ...dialects.gcn.machine import CALLEE_SAVED_VGPRS, VGPRS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, FuncOp, Instr, Machine, Reg
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..mach.stage import MachinePass
from .allocation import ALLOCATION_PATTERNS, allocate_whole_wave, registers_needed
from .stage import AFTER_SGPR_ALLOCATION, NameTheGPU, prepare

_SHARE_OF_BUDGET = 4
_USUAL_SET = 10


class _Survey:
    """A function's virtual registers that need every lane, and what limits their allocation."""

    def __init__(self, function: FuncOp) -> None:
        self.named: set[str] = set()
        """The physical registers that appear in it."""
        self.has_calls = False
        present: set[int] = set()
        strict: set[int] = set()
        carriers = envelope.whole_wave_registers(function)
        for block in function.body.blocks:
            for op, is_strict in with_strictness(block):
                self.has_calls |= op.form.clobbers is not None
                moves_a_lane = type(op) in (gcn.SPILL_LANE, gcn.RESTORE_LANE)
                for each in op.form.registers:
                    self.named.update(physical_words(each))
                    if type(each.name) is int:
                        present.add(each.name)
                        if is_strict and each.flags & DEF:
                            strict.add(each.name)
                        if moves_a_lane and each.class_name == "vgpr_32":
                            carriers.add(each.name)
        self.carriers = carriers & present
        self.strict = strict - self.carriers


@dataclass(eq=False, repr=False)
class SetWWMState(FunctionRewrite[FuncOp]):
    """A function gets the reserved registers and the non-WWM mask that were chosen for it."""

    is_required = True

    state: WWMState

    def carry_out(self, rewriter: Rewriter) -> None:
        self.state.store(self.function)
        rewriter.notify_op_modified(self.function)


@dataclass(eq=False, repr=False)
class ExpandWholeWaveCopy(Pattern):
    """`WWM_COPY` becomes a copy with every lane on. Plain moves of `EXEC` leave `SCC` as it is."""

    roots = (mach.GENERIC,)
    is_required = True

    function: FuncOp
    subtarget: Subtarget

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op.mir_name != "WWM_COPY" or op.parent_op() is not self.function:
            return
        spare = envelope.info_register(self.function, "sgprForEXECCopy")
        if spare is None:
            raise error_at(op, "WWM_COPY needs the function's sgprForEXECCopy")
        is_wave64 = self.subtarget.wave_size == 64
        move, mask = ("S_MOV_B64", "exec") if is_wave64 else ("S_MOV_B32", "exec_lo")
        destination, source, *_ = op.fields
        code = [
            mach.generic(move, Reg(spare, DEF), Reg(mask)),
            mach.generic(move, Reg(mask, DEF), -1),
            mach.COPY(destination, source, mach.implicit("exec")),
            mach.generic(move, Reg(mask, DEF), Reg(spare)),
        ]
        rewriter.replace(op, code)


@dataclass(frozen=True)
class AllocateWWMRegsPass(MachinePass):
    """Gives registers to strict whole-wave values and to the carriers of spilled SGPRs.

    Strict values take the lowest free registers, which are reserved at once. Carriers take a set
    at the top of the budget: a quarter of it, or what per-lane values leave. They are spilled
    whole if that is too little. The non-WWM mask closes all else, until `amdgpu-reserve-wwm-regs`
    clears it. `cpu` names the GPU, where the input does not, and `check` proves that every value
    keeps its flow.
    """

    name = "amdgpu-allocate-wwm-regs"
    patterns = (NameTheGPU, *ALLOCATION_PATTERNS, SetWWMState, ExpandWholeWaveCopy)
    target = gcn.TARGET
    mir_stages = AFTER_SGPR_ALLOCATION

    cpu: str | None = None
    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        subtarget = prepare(function, self, self.cpu)
        survey = _Survey(function)
        if survey.strict:
            self._allocate_strict(function, survey)
        if survey.carriers:
            mask = _per_lane_registers(function, subtarget, survey)
            SetWWMState(function, replace(WWMState.of(function), non_wwm_mask=mask)).apply()
            allocate_whole_wave(function, survey.carriers, set(), self.check)
        apply_once([ExpandWholeWaveCopy(function, subtarget)], function.instructions())

    def _allocate_strict(self, function: FuncOp, survey: _Survey) -> None:
        file, strict = register_file(function), survey.strict
        open_units = file.open_units(function) - file.units_of(survey.named)
        taken = allocate_whole_wave(function, strict, strict, self.check, open_units)
        state = WWMState.of(function)
        reserved = _outermost([*state.reserved, *(taken[number] for number in sorted(taken))])
        SetWWMState(function, replace(state, reserved=reserved)).apply()


def _per_lane_registers(function: FuncOp, subtarget: Subtarget, survey: _Survey) -> tuple[str, ...]:
    """Those within the budget that the carriers must leave alone."""
    state = replace(WWMState.of(function), non_wwm_mask=())
    budget, carriers = subtarget.vgpr_budget, survey.carriers
    free = [v for v in VGPRS[:budget] if v not in survey.named and not state.is_closed(v)]
    if survey.has_calls:  # Elsewhere a carrier would be spilled around every call.
        free.sort(key=lambda register: register in CALLEE_SAVED_VGPRS)
    room = max(budget // _SHARE_OF_BUDGET, 1)
    if len(carriers) > room:
        room = max(room, len(free) - registers_needed(function, lambda n: n not in carriers))
    count = min(max(len(carriers), _USUAL_SET), room)
    chosen = set(free[-count:])
    return tuple(v for v in VGPRS[:budget] if v not in chosen)


def _outermost(registers: Iterable[str]) -> tuple[str, ...]:
    """Without the words of tuples: LLVM's prologue may move a word that is listed alone."""
    registers = tuple(dict.fromkeys(registers))
    covered = {word for each in registers if len(words_of(each)) > 1 for word in words_of(each)}
    return tuple(each for each in registers if each not in covered)
