"""All of VGPR allocation, from LLVM's `si-lower-sgpr-spills` to its last `virtregrewriter`."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.passes import ModulePass

from ..pipeline import Pipeline
from .allocate_vgprs import AllocateVGPRsPass
from .allocate_wwm_regs import AllocateWWMRegsPass
from .lower_sgpr_spills import LowerSGPRSpillsPass
from .report import ReportPass
from .reserve_wwm_regs import ReserveWWMRegsPass
from .verify_wwm import VerifyWWMPass


@dataclass(frozen=True)
class WWMRegAllocPipeline(Pipeline):
    """Lowers SGPR spills, allocates whole-wave values, reserves them, and allocates the rest.

    `check` runs the allocation checker and `amdgpu-verify-wwm`. `report` prints each function's
    VGPRs, lanes and occupancy. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-wwm-regalloc"

    cpu: str | None = None
    check: bool = False
    report: bool = False

    def passes(self) -> Iterator[ModulePass]:
        yield LowerSGPRSpillsPass(self.cpu)
        yield AllocateWWMRegsPass(self.cpu, self.check)
        yield ReserveWWMRegsPass()
        yield AllocateVGPRsPass(self.cpu, self.check)
        if self.check:
            yield VerifyWWMPass(self.cpu)
        if self.report:
            yield ReportPass(self.cpu)
