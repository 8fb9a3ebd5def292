"""Allocates per-lane values, and leaves a function as LLVM expects it after allocation."""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.liveness import Liveness, instructions_of
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.gcn import WWMState, envelope
from ...dialects.gcn.lanes import Spilled, with_strictness
from ...dialects.gcn.machine import VGPRS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEBUG_USE, DEF, UNDEF, FuncOp, Reg, mir_yaml
from .allocation import allocate_some
from .reserve_wwm_regs import lane_carriers
from .stage import GPUPass, map_registers


@dataclass(frozen=True)
class AllocateVGPRsPass(GPUPass):
    """Gives VGPRs to per-lane values, with the allocator that the CPUs use.

    It keeps tuples aligned, stays within the function's budget and out of reserved registers, and
    spills to scratch memory where it must. A spill or reload stands beside the instruction that it
    serves, so it runs with the same lanes. `cpu` names the GPU, where the input does not, and
    `check` proves that every value keeps its flow.
    """

    name = "amdgpu-allocate-vgprs"

    check: bool = False

    def run(self, function: FuncOp, subtarget: Subtarget) -> None:
        whole_wave = envelope.whole_wave_registers(function)
        read_by_all_lanes: set[int] = set()
        for block in function.body.blocks:
            for op, is_strict in with_strictness(block):
                for each in op.form.registers:
                    if type(each.name) is not int:
                        continue
                    if each.name in whole_wave or (is_strict and each.flags & DEF):
                        cause = f"%{each.name} is whole-wave: run amdgpu-allocate-wwm-regs first"
                        raise error_at(op, cause)
                    if is_strict:  # A reload here would overwrite inactive lanes.
                        read_by_all_lanes.add(each.name)
        reserved = WWMState.of(function).reserved
        for carrier in lane_carriers(function):
            if carrier not in reserved:
                cause = f"${carrier} carries SGPRs: run amdgpu-reserve-wwm-regs first"
                raise error_at(function, cause)
        allocate_some(function, Spilled.PER_LANE, None, read_by_all_lanes, self.check)
        _describe_liveness(function)
        mir_yaml.write(function, "registers", value=[])
        mir_yaml.write(function, "noVRegs", value="true")
        arguments = [{"reg": each.get("reg")} for each in mir_yaml.records(function, "liveins")]
        mir_yaml.write(function, "liveins", value=arguments)


def _describe_liveness(function: FuncOp) -> None:
    """List the VGPRs that are live into each block, and flag the reads of undefined ones."""
    liveness = Liveness(function, slots=False)
    file = liveness.accesses.file
    for block, live in liveness.live_in.items():
        defined = {unit for unit in live if 0 <= unit < file.count}
        if label := mach.label_of(block):
            is_entry = block is liveness.cfg.entry
            kept = [e for e in label.info.live_ins if is_entry or not e.register.startswith("vgpr")]
            listed = file.units_of(each.register for each in kept)
            label.set_live_ins(
                [*kept, *(mach.LiveIn(VGPRS[unit]) for unit in sorted(defined - listed))]
            )

        def flagged(register: Reg, defined: set[int] = defined) -> Reg:
            units = file.units(str(register.name))
            if (
                register.flags & (DEF | DEBUG_USE)
                or units[0] >= file.count
                or not defined.isdisjoint(units)
            ):
                return register
            return register.with_flags(register.flags | UNDEF)

        for op in instructions_of(block):
            reads, defines, writes = liveness.accesses[op]
            if any(0 <= unit < file.count for unit in reads - defined):
                map_registers(op, flagged)
            defined -= writes
            defined |= defines
