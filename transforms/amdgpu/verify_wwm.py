"""The whole-wave checker as a pass."""

from dataclasses import dataclass

from ...checkers.wwm import verify_wwm
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import FuncOp
from ...dialects.mach.llc_stage import Stage
from .stage import GPUPass


@dataclass(frozen=True)
class VerifyWWMPass(GPUPass):
    """Checks that an allocated function cannot lose a spilled SGPR or an inactive lane.

    It takes LLVM's output as well as ours, from between allocation and the prologue, and reports
    the first instruction that breaks a rule. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-verify-wwm"
    mir_stages = tuple(Stage)

    def run(self, function: FuncOp, subtarget: Subtarget) -> None:
        verify_wwm(function)
