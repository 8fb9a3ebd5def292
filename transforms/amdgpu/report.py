"""How many vector registers and lanes each function takes."""

from __future__ import annotations

import sys
from dataclasses import dataclass

from ...dialects import gcn
from ...dialects.gcn import WWMState, words_of
from ...dialects.gcn.lanes import Spilled, physical_words, spill_of
from ...dialects.gcn.machine import AGPRS, CALLEE_SAVED_VGPRS, VGPRS
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import FuncOp, Machine
from ...dialects.mach.llc_stage import Stage
from ...dialects.mach.tables.registers import listed_in
from ..mach.stage import MachinePass
from .stage import NameTheGPU, prepare


@dataclass(frozen=True)
class Usage:
    """Of one allocated function, without its callees and what LLVM's prologue adds."""

    vgprs: int
    budget: int
    whole_wave_vgprs: int
    lanes: int
    lane_writes: int
    lane_reads: int
    scratch_accesses: int
    occupancy: int
    """The waves that a SIMD can hold, as far as vector registers decide that."""
    agprs: int

    @staticmethod
    def of(function: FuncOp) -> Usage:
        ops, subtarget = list(function.instructions()), Subtarget.of(function)
        writes = [op for op in ops if type(op) is gcn.SPILL_LANE]
        used = {word for op in ops for each in op.form.registers for word in physical_words(each)}
        reserved = WWMState.of(function).reserved
        masks = {op.form.clobbers.name for op in ops if op.form.clobbers}
        kept = set(VGPRS).intersection(*(listed_in(each) or CALLEE_SAVED_VGPRS for each in masks))
        vgprs = _packed_count(used, reserved, kept)
        agprs = max((n + 1 for n, name in enumerate(AGPRS) if name in used), default=0)
        return Usage(
            vgprs=vgprs,
            budget=subtarget.vgpr_budget,
            whole_wave_vgprs=len({word for each in reserved for word in words_of(each)}),
            lanes=len({(getattr(op.rd, "name", None), op.lane) for op in writes}),
            lane_writes=len(writes),
            lane_reads=sum(type(op) is gcn.RESTORE_LANE for op in ops),
            scratch_accesses=sum(s.kind is not Spilled.SCALAR for s in map(spill_of, ops) if s),
            occupancy=subtarget.occupancy(vgprs, agprs),
            agprs=agprs,
        )

    def __str__(self) -> str:
        agprs = f"{self.agprs} AGPRs, " if self.agprs else ""
        return (
            f"{self.vgprs} of {self.budget} VGPRs ({self.whole_wave_vgprs} whole-wave), {agprs}"
            f"{self.lanes} lanes ({self.lane_writes} writes, {self.lane_reads} reads), "
            f"{self.scratch_accesses} scratch accesses, occupancy {self.occupancy}"
        )


def _packed_count(used: set[str], reserved: tuple[str, ...], kept_by_calls: set[str]) -> int:
    """LLVM's prologue moves whole-wave registers down to the lowest ones that nothing touches."""
    numbers = {number for number, name in enumerate(VGPRS) if name in used}
    holes = (n for n, name in enumerate(VGPRS) if n not in numbers and name in kept_by_calls)
    movable = sorted((VGPRS.index(each) for each in reserved if each in VGPRS), reverse=True)
    for number, hole in zip(movable, list(holes), strict=False):
        if hole >= number:
            break
        numbers = numbers - {number} | {hole}
    return max(numbers, default=-1) + 1


@dataclass(frozen=True)
class ReportPass(MachinePass):
    """Prints each allocated function's VGPRs, AGPRs, lanes and occupancy on standard error.

    It serves LLVM's allocation as well as ours. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-report-usage"
    patterns = (NameTheGPU,)
    target = gcn.TARGET
    mir_stages = tuple(Stage)

    cpu: str | None = None

    def run(self, function: FuncOp, machine: Machine) -> None:
        prepare(function, self, self.cpu)
        print(f"{function.sym_name.data}: {Usage.of(function)}", file=sys.stderr)
