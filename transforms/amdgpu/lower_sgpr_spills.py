"""Parks spilled SGPRs in the lanes of virtual VGPRs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import envelope
from ...dialects.gcn.lanes import is_return, physical_words
from ...dialects.gcn.machine import CALLEE_SAVED_SGPRS, RETURN_ADDRESS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, KILLED, FuncOp, Instr, Reg, Slot, mir_yaml
from ..mach.stage import expand, first_instruction, insert_all
from ..ssa.edit.edges import pruned_cfg
from .spilled_words import SpilledWords, Step
from .stage import GPUPass, is_debug


@dataclass(frozen=True)
class LowerSGPRSpillsPass(GPUPass):
    """Turns SGPR spills of every width into writes and reads of single lanes.

    A function that is no kernel also parks the callee-saved SGPRs that it changes. Words that
    nobody reads are not restored, and words that are never live together share a lane. The carriers
    are virtual VGPRs flagged `WWM_REG`. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-lower-sgpr-spills"

    def run(self, function: FuncOp, subtarget: Subtarget) -> None:
        entry = pruned_cfg(function.body).entry
        words = SpilledWords(function)
        spills, preserved = list(words.spills()), _changed_callee_saved(function, subtarget)
        if not spills and not preserved:
            return
        if entry.first_use is not None:
            raise error_at(function, "a branch to the entry block would wipe the spilled SGPRs")
        lanes = _Lanes(function, words.lane_count + len(preserved), subtarget.wave_size)
        slots = {step.op.form.data[1] for step in spills if step.op}
        for step in spills:
            assert step.op is not None
            expand(step.op, list(_lowered(step, words, lanes)))

        parked = list(enumerate(preserved, words.lane_count))
        for op in function.instructions():
            if is_return(op):
                insert_all([lanes.read(register, lane) for lane, register in reversed(parked)], op)
        # At the entry, since anywhere else a loop could come back to them while a lane is live.
        starts = [mach.IMPLICIT_DEF(carrier) for carrier in lanes.carriers]
        saves = [lanes.write(Reg(register), lane) for lane, register in parked]
        insert_all([*starts, *saves], first_instruction(entry))
        if label := mach.label_of(entry):
            label.set_live_ins(dict.fromkeys([*map(mach.LiveIn, preserved), *label.info.live_ins]))
        _remove_slots(function, slots)
        mir_yaml.write(function, envelope.INFO, "hasSpilledSGPRs", value="true")
        if preserved:
            mir_yaml.write(function, "frameInfo", "isCalleeSavedInfoValid", value="true")


class _Lanes:
    """Lanes are numbered through all carriers."""

    def __init__(self, function: FuncOp, count: int, wave_size: int) -> None:
        used = [each.name for op in function.instructions() for each in op.form.registers]
        numbers = [*envelope.declared_registers(function), *(n for n in used if type(n) is int)]
        first = max(numbers, default=-1) + 1
        added = range(first, first - (-count // wave_size))
        envelope.declare_whole_wave(function, added)
        self.carriers = [Reg(number, 0, "vgpr_32") for number in added]
        self.wave_size = wave_size

    def write(self, source: Reg, lane: int) -> Instr:
        carrier = self.carriers[lane // self.wave_size]
        return gcn.SPILL_LANE(carrier, source, lane % self.wave_size, carrier)

    def read(self, destination: str, lane: int) -> Instr:
        carrier = self.carriers[lane // self.wave_size]
        return gcn.RESTORE_LANE(Reg(destination), carrier, lane % self.wave_size)


def _lowered(step: Step, words: SpilledWords, lanes: _Lanes) -> Iterator[Instr]:
    assert step.op is not None
    killed = step.op.form.registers[0].flags & KILLED
    for each in step.transfers:
        if not each.is_needed:
            continue
        if step.saves:
            yield lanes.write(Reg(each.register, killed), words.lanes[each.slot_bit])
        elif each.is_defined:
            yield lanes.read(each.register, words.lanes[each.slot_bit])
        else:
            yield mach.IMPLICIT_DEF(Reg(each.register))


def _changed_callee_saved(function: FuncOp, subtarget: Subtarget) -> Sequence[str]:
    is_done = mir_yaml.read(function, "frameInfo", "isCalleeSavedInfoValid") == "true"
    if envelope.is_kernel(function) or is_done:
        return ()
    if subtarget.convention != "c":
        raise error_at(
            function, f"the calling convention `{subtarget.convention}` is not supported"
        )
    changed: set[str] = set()
    for op in function.instructions():
        changed.update(
            w for each in op.form.registers if each.flags & DEF for w in physical_words(each)
        )
    if not changed.isdisjoint(RETURN_ADDRESS):
        changed.update(RETURN_ADDRESS)
    return [register for register in CALLEE_SAVED_SGPRS if register in changed]


def _remove_slots(function: FuncOp, slots: set[mach.Entry]) -> None:
    """Left in the frame, they would take scratch memory."""
    gone = {slot.index for slot in slots if isinstance(slot, Slot) and not slot.fixed}
    for op in function.instructions():
        for position, entry in enumerate(op.form.data):
            if type(entry) is Slot and not entry.fixed and entry.index in gone:
                if not is_debug(op):
                    raise error_at(op, f"{op.mir_name} names a slot that holds spilled SGPRs")
                op.set_field(position, None)
    kept = [each for index, each in envelope.stack_objects(function).items() if index not in gone]
    mir_yaml.write(function, "stack", value=kept)
