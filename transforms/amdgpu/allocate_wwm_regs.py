"""Allocates the values that need every lane of a VGPR, before any per-lane value is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...analysis.registers import register_file
from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import WWMState, envelope, words_of
from ...dialects.gcn.lanes import Spilled, physical_words, with_strictness
from ...dialects.gcn.machine import CALLEE_SAVED_VGPRS, VGPRS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, FuncOp, Instr, Reg
from ..mach.stage import expand
from .allocation import allocate_some, registers_needed
from .stage import GPUPass

_SHARE_OF_BUDGET = 4
_USUAL_SET = 10


@dataclass(frozen=True)
class AllocateWWMRegsPass(GPUPass):
    """Gives registers to strict whole-wave values and to the carriers of spilled SGPRs.

    Strict values take the lowest free registers, which are reserved at once. Carriers take a set
    at the top of the budget: a quarter of it, or what per-lane values leave. They are spilled
    whole if that is too little. The non-WWM mask closes all else, until `amdgpu-reserve-wwm-regs`
    clears it. `cpu` names the GPU, where the input does not, and `check` proves that every value
    keeps its flow.
    """

    name = "amdgpu-allocate-wwm-regs"

    check: bool = False

    def run(self, function: FuncOp, subtarget: Subtarget) -> None:
        named: set[str] = set()
        strict: set[int] = set()
        carriers = envelope.whole_wave_registers(function)
        present: set[int] = set()
        calls = False
        for block in function.body.blocks:
            for op, is_strict in with_strictness(block):
                calls |= op.form.clobbers is not None
                for each in op.form.registers:
                    if type(each.name) is int:
                        present.add(each.name)
                        if is_strict and each.flags & DEF:
                            strict.add(each.name)
                    named.update(physical_words(each))
                if type(op) in (gcn.SPILL_LANE, gcn.RESTORE_LANE):
                    carriers.update(
                        e.name
                        for e in op.form.registers
                        if type(e.name) is int and e.class_name == "vgpr_32"
                    )
        carriers &= present
        if strict := strict - carriers:
            self._allocate_strict(function, strict, named)
        if carriers:
            self._allocate_carriers(function, subtarget, carriers, named, calls)
        for op in function.instructions():
            if op.mir_name == "WWM_COPY":
                expand(op, _whole_wave_copy(function, subtarget, op))

    def _allocate_strict(self, function: FuncOp, strict: set[int], named: set[str]) -> None:
        file = register_file(function)
        open_units = file.open_units(function) - file.units_of(named)
        kind = Spilled.WHOLE_WAVE
        taken = allocate_some(function, kind, strict.__contains__, strict, self.check, open_units)
        state = WWMState.of(function)
        reserved = _outermost([*state.reserved, *(taken[number] for number in sorted(taken))])
        replace(state, reserved=reserved).store(function)

    def _allocate_carriers(
        self,
        function: FuncOp,
        subtarget: Subtarget,
        carriers: set[int],
        named: set[str],
        calls: bool,
    ) -> None:
        state, budget = replace(WWMState.of(function), non_wwm_mask=()), subtarget.vgpr_budget
        free = [each for each in VGPRS[:budget] if each not in named and not state.is_closed(each)]
        if calls:  # Elsewhere a carrier would be spilled around every call.
            free.sort(key=lambda register: register in CALLEE_SAVED_VGPRS)
        room = max(budget // _SHARE_OF_BUDGET, 1)
        if len(carriers) > room:
            room = max(room, len(free) - registers_needed(function, lambda n: n not in carriers))
        count = min(max(len(carriers), _USUAL_SET), room)
        chosen = set(free[-count:])
        replace(state, non_wwm_mask=tuple(v for v in VGPRS[:budget] if v not in chosen)).store(
            function
        )
        allocate_some(function, Spilled.WHOLE_WAVE, carriers.__contains__, set(), self.check)


def _outermost(registers: Iterable[str]) -> tuple[str, ...]:
    """Without the words of tuples: LLVM's prologue may move a word that is listed alone."""
    registers = tuple(dict.fromkeys(registers))
    covered = {word for each in registers if len(words_of(each)) > 1 for word in words_of(each)}
    return tuple(each for each in registers if each not in covered)


def _whole_wave_copy(function: FuncOp, subtarget: Subtarget, op: Instr) -> list[Instr]:
    """A copy with every lane on. Plain moves of `EXEC` leave `SCC` as it is."""
    spare = envelope.info_register(function, "sgprForEXECCopy")
    if spare is None:
        raise error_at(op, "WWM_COPY needs the function's sgprForEXECCopy")
    move, mask = ("S_MOV_B64", "exec") if subtarget.wave_size == 64 else ("S_MOV_B32", "exec_lo")
    return [
        mach.generic(move, Reg(spare, DEF), Reg(mask)),
        mach.generic(move, Reg(mask, DEF), -1),
        mach.COPY(*op.fields[:2], mach.implicit("exec")),
        mach.generic(move, Reg(mask, DEF), Reg(spare)),
    ]
