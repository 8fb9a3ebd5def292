"""Parks spilled SGPRs in the lanes of virtual VGPRs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from xdsl.rewriter import InsertPoint

from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import envelope
from ...dialects.gcn.lanes import is_return, physical_words
from ...dialects.gcn.machine import CALLEE_SAVED_SGPRS, RETURN_ADDRESS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, KILLED, FuncOp, Instr, Machine, Reg, Slot, mir_yaml
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite, PlannedRewrite
from ..mach.stage import MachinePass, first_instruction
from ..ssa.edit.edges import EraseUnreachableBlocks, pruned_cfg
from .spilled_words import SpilledWords, Transfer
from .stage import AFTER_SGPR_ALLOCATION, NameTheGPU, is_debug, prepare


class Lanes:
    """Where each word is parked. Lanes are numbered through all the carriers, which are new."""

    def __init__(self, function: FuncOp, subtarget: Subtarget) -> None:
        self.function = function
        self.words = SpilledWords(function)
        self.spills = {step.op: step for step in self.words.spills() if step.op is not None}
        preserved = _changed_callee_saved(function, subtarget)
        self.preserved = {name: lane for lane, name in enumerate(preserved, self.words.lane_count)}
        """The lane of each callee-saved SGPR that the function changes."""
        self._wave_size = subtarget.wave_size

    @cached_property
    def carriers(self) -> range:
        """The numbers of their virtual registers."""
        first = envelope.first_unused_register(self.function)
        lane_count = self.words.lane_count + len(self.preserved)
        return range(first, first + ceil(lane_count / self._wave_size))

    def write(self, source: Reg, lane: int) -> Instr:
        carrier = _vgpr(self.carriers[lane // self._wave_size])
        return gcn.SPILL_LANE(carrier, source, lane % self._wave_size, carrier)

    def read(self, destination: str, lane: int) -> Instr:
        carrier = _vgpr(self.carriers[lane // self._wave_size])
        return gcn.RESTORE_LANE(Reg(destination), carrier, lane % self._wave_size)


def _vgpr(number: int) -> Reg:
    return Reg(number, 0, "vgpr_32")


@dataclass(eq=False, repr=False)
class LowerSGPRSpill(Pattern):
    """A save or restore of SGPRs becomes a lane write or read for each word that must move."""

    roots = (mach.GENERIC,)
    is_required = True

    lanes: Lanes

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (step := self.lanes.spills.get(op)) is not None:
            killed = op.form.registers[0].flags & KILLED
            needed = (word for word in step.transfers if word.is_needed)
            rewriter.replace(op, [self._move(word, step.saves, killed) for word in needed], ())

    def _move(self, word: Transfer, saves: bool, flags: int) -> Instr:
        if not saves and not word.is_defined:
            return mach.IMPLICIT_DEF(Reg(word.register))
        lane = self.lanes.words.lanes[word.slot_bit]
        if saves:
            return self.lanes.write(Reg(word.register, flags), lane)
        return self.lanes.read(word.register, lane)


@dataclass(eq=False, repr=False)
class RestoreCalleeSavedSGPRs(Pattern):
    """Before a return, the caller's SGPRs come back from their lanes."""

    roots = (Instr,)
    is_required = True

    lanes: Lanes
    returns: set[Instr]
    """Those that have yet to restore them."""

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op in self.returns:
            self.returns.remove(op)
            for register, lane in reversed(self.lanes.preserved.items()):
                rewriter.insert_before(self.lanes.read(register, lane), op)


@dataclass(eq=False, repr=False)
class StartLaneCarriers(PlannedRewrite):
    """The entry block defines the carriers, and parks the caller's SGPRs in them.

    Anywhere else, a loop could come back to a definition while one of the lanes is live.
    """

    is_required = True

    lanes: Lanes

    @property
    def root(self) -> FuncOp:
        return self.lanes.function

    def carry_out(self, rewriter: Rewriter) -> None:
        function, lanes = self.root, self.lanes
        entry = lanes.words.cfg.entry
        starts = [mach.IMPLICIT_DEF(_vgpr(number)) for number in lanes.carriers]
        saves = [lanes.write(Reg(register), lane) for register, lane in lanes.preserved.items()]
        rewriter.insert([*starts, *saves], InsertPoint.before(first_instruction(entry)))
        if label := mach.label_of(entry):
            live_ins = [*map(mach.LiveIn, lanes.preserved), *label.info.live_ins]
            label.set_live_ins(dict.fromkeys(live_ins))
            rewriter.notify_op_modified(label)
        envelope.declare_whole_wave(function, lanes.carriers)
        mir_yaml.write(function, envelope.INFO, "hasSpilledSGPRs", value="true")
        if lanes.preserved:
            mir_yaml.write(function, "frameInfo", "isCalleeSavedInfoValid", value="true")
        rewriter.notify_op_modified(function)


@dataclass(eq=False, repr=False)
class RemoveSGPRSpillSlots(FunctionRewrite[FuncOp]):
    """The slots of the lowered spills go, since in the frame they would take scratch memory."""

    is_required = True

    slots: set[int]

    def carry_out(self, rewriter: Rewriter) -> None:
        for op in self.function.instructions():
            for position, entry in enumerate(op.form.data):
                if type(entry) is Slot and not entry.fixed and entry.index in self.slots:
                    if not is_debug(op):
                        raise error_at(op, f"{op.mir_name} names a slot that holds spilled SGPRs")
                    op.set_field(position, None)
                    rewriter.notify_op_modified(op)
        objects = envelope.stack_objects(self.function)
        kept = [each for index, each in objects.items() if index not in self.slots]
        mir_yaml.write(self.function, "stack", value=kept)
        rewriter.notify_op_modified(self.function)


@dataclass(frozen=True)
class LowerSGPRSpillsPass(MachinePass):
    """Turns SGPR spills of every width into writes and reads of single lanes.

    A function that is no kernel also parks the callee-saved SGPRs that it changes. Words that
    nobody reads are not restored, and words that are never live together share a lane. The carriers
    are virtual VGPRs flagged `WWM_REG`. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-lower-sgpr-spills"
    patterns = (
        NameTheGPU,
        EraseUnreachableBlocks,
        LowerSGPRSpill,
        RestoreCalleeSavedSGPRs,
        StartLaneCarriers,
        RemoveSGPRSpillSlots,
    )
    target = gcn.TARGET
    mir_stages = AFTER_SGPR_ALLOCATION

    cpu: str | None = None

    def run(self, function: FuncOp, machine: Machine) -> None:
        subtarget = prepare(function, self, self.cpu)
        entry = pruned_cfg(function.body).entry
        lanes = Lanes(function, subtarget)
        if not lanes.spills and not lanes.preserved:
            return
        if entry.first_use is not None:
            raise error_at(function, "a branch to the entry block would wipe the spilled SGPRs")
        returns = [op for op in function.instructions() if is_return(op)]
        apply_once([LowerSGPRSpill(lanes)], lanes.spills)
        apply_once([RestoreCalleeSavedSGPRs(lanes, set(returns))], returns)
        StartLaneCarriers(lanes).apply()
        RemoveSGPRSpillSlots(function, lanes.words.slots).apply()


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
