"""Allocates per-lane values, and leaves a function as LLVM expects it after allocation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.liveness import AccessTable, Liveness, instructions_of
from ...analysis.registers import RegisterFile, register_file
from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import WWMState, envelope
from ...dialects.gcn.banks import bank_of
from ...dialects.gcn.lanes import with_strictness
from ...dialects.mach import DEBUG_USE, DEF, UNDEF, FuncOp, Instr, LabelOp, Machine, Reg, mir_yaml
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..mach.stage import MachinePass
from ..ssa.edit.edges import pruned_cfg
from .allocation import ALLOCATION_PATTERNS, allocate_per_lane
from .bank_change import ChangeBanks
from .constant_copies import RepeatConstant
from .known_calls import (
    NarrowCall,
    PassThroughCall,
    RecordChangedRegisters,
    changed_registers,
    final_forms,
    known_calls,
    spare_vgprs,
)
from .loop_splitting import SplitAtLoops, UndoSplit
from .reserve_wwm_regs import lane_carriers
from .stage import AFTER_SGPR_ALLOCATION, NameTheGPU, map_registers, prepare


@dataclass(eq=False, repr=False)
class ListLiveInVGPRs(Pattern):
    """A block's label lists the vector registers that are live into it, for LLVM's later passes."""

    roots = (LabelOp,)
    is_required = True

    liveness: Liveness
    file: RegisterFile

    def rewrite(self, op: LabelOp, rewriter: Rewriter) -> None:
        if op.parent is None or (live := self.liveness.live_in.get(op.parent)) is None:
            return
        file, old = self.file, op.info.live_ins
        is_entry = op.parent is self.liveness.cfg.entry
        kept = [each for each in old if is_entry or not bank_of(each.register)]
        listed = file.units_of(each.register for each in kept)
        missing = (unit for unit in live if 0 <= unit < file.count and unit not in listed)
        new = (*kept, *map(mach.LiveIn, file.words_covering(missing)))
        if new != old:
            op.set_live_ins(new)
            rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class MarkUndefinedReads(Pattern):
    """A read of a VGPR that holds no value says `undef`, or LLVM's verifier would refuse it."""

    roots = (Instr,)
    is_required = True

    undefined_reads: dict[Instr, set[Reg]]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        undefined = self.undefined_reads.get(op, ())

        def marked(register: Reg) -> Reg:
            return (
                register.with_flags(register.flags | UNDEF) if register in undefined else register
            )

        map_registers(op, marked, rewriter)


@dataclass(eq=False, repr=False)
class ForgetVirtualRegisters(FunctionRewrite[FuncOp]):
    """The description of an allocated function names no virtual register."""

    is_required = True

    def carry_out(self, rewriter: Rewriter) -> None:
        function = self.function
        mir_yaml.write(function, "registers", value=[])
        mir_yaml.write(function, "noVRegs", value="true")
        arguments = [{"reg": each.get("reg")} for each in mir_yaml.records(function, "liveins")]
        mir_yaml.write(function, "liveins", value=arguments)
        rewriter.notify_op_modified(function)


@dataclass(frozen=True)
class AllocateVGPRsPass(MachinePass):
    """Gives VGPRs, AGPRs and 16-bit halves to per-lane values, with the CPUs' allocator.

    It keeps tuples aligned, stays within the function's budget and out of reserved registers, and
    packs them closer if one more wave then fits. What one kind of register has no room for goes to
    the other kind, and then to scratch memory. A spill or reload stands beside the instruction that
    it serves, so it runs with the same lanes. `cpu` names the GPU, where the input does not, and
    `check` proves that every value keeps its flow.
    """

    name = "amdgpu-allocate-vgprs"
    patterns = (
        NameTheGPU,
        NarrowCall,
        SplitAtLoops,
        ChangeBanks,
        UndoSplit,
        RepeatConstant,
        *ALLOCATION_PATTERNS,
        PassThroughCall,
        RecordChangedRegisters,
        ListLiveInVGPRs,
        MarkUndefinedReads,
        ForgetVirtualRegisters,
    )
    target = gcn.TARGET
    mir_stages = AFTER_SGPR_ALLOCATION

    cpu: str | None = None
    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        prepare(function, self, self.cpu)
        pruned_cfg(function.body)
        _require_whole_wave_reserved(function)
        calls, originals = known_calls(function), dict[Instr, mach.Form]()
        apply_once([NarrowCall(calls, originals)], calls)
        allocate_per_lane(function, _read_by_all_lanes(function), self.check)
        spare = spare_vgprs(function)
        changed = None if envelope.is_kernel(function) else changed_registers(function, spare)
        if originals:
            forms = final_forms(function, originals, spare)
            apply_once([PassThroughCall(forms)], list(forms))
        if changed is not None:
            RecordChangedRegisters(function, changed).apply()
        liveness = Liveness(function, slots=False, accesses=AccessTable(function))
        undefined_reads = _undefined_reads(liveness)
        labels = filter(None, map(mach.label_of, liveness.live_in))
        apply_once([ListLiveInVGPRs(liveness, register_file(function))], labels)
        apply_once([MarkUndefinedReads(undefined_reads)], undefined_reads)
        ForgetVirtualRegisters(function).apply()


def _strict_registers(function: FuncOp) -> Iterator[tuple[Instr, Reg]]:
    """The virtual registers in strict whole-wave code."""
    for block in function.body.blocks:
        for op, is_strict in with_strictness(block):
            if is_strict:
                yield from ((op, each) for each in op.form.registers if each.is_virtual)


def _read_by_all_lanes(function: FuncOp) -> set[int]:
    """These cannot be spilled, since a reload would overwrite inactive lanes."""
    return {int(register.name) for _, register in _strict_registers(function)}


def _require_whole_wave_reserved(function: FuncOp) -> None:
    whole_wave = envelope.whole_wave_registers(function)
    whole_wave.update(int(each.name) for _, each in _strict_registers(function) if each.flags & DEF)
    for op in function.instructions() if whole_wave else ():
        for each in op.form.registers:
            if each.name in whole_wave:
                cause = f"%{each.name} is whole-wave: run amdgpu-allocate-wwm-regs first"
                raise error_at(op, cause)
    reserved = WWMState.of(function).reserved
    for carrier in lane_carriers(function).values():
        if carrier not in reserved:
            raise error_at(function, f"${carrier} carries SGPRs: run amdgpu-reserve-wwm-regs first")


def _undefined_reads(liveness: Liveness) -> dict[Instr, set[Reg]]:
    """The VGPR operands of which no word has been written."""
    file = liveness.accesses.file
    found: dict[Instr, set[Reg]] = {}
    for block, live in liveness.live_in.items():
        defined = {unit for unit in live if 0 <= unit < file.count}
        for op in instructions_of(block):
            reads, defines, writes = liveness.accesses[op]
            if any(0 <= unit < file.count for unit in reads - defined):
                for each in op.form.registers:
                    units = file.units(str(each.name))
                    is_vgpr_read = units[0] < file.count and not each.flags & (DEF | DEBUG_USE)
                    if is_vgpr_read and defined.isdisjoint(units):
                        found.setdefault(op, set()).add(each)
            defined -= writes
            defined |= defines
    return found
