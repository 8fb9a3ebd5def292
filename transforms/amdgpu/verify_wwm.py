"""The whole-wave checker as a pass."""

from dataclasses import dataclass

from ...checkers.wwm import verify_wwm
from ...dialects import gcn
from ...dialects.mach import FuncOp, Machine
from ...dialects.mach.llc_stage import Stage
from ..mach.stage import MachinePass
from .stage import NameTheGPU, prepare


@dataclass(frozen=True)
class VerifyWWMPass(MachinePass):
    """Checks that an allocated function cannot lose a spilled SGPR or an inactive lane.

    It takes LLVM's output as well as ours, from between allocation and the prologue, and reports
    the first instruction that breaks a rule. `cpu` names the GPU, where the input does not.
    """

    name = "amdgpu-verify-wwm"
    patterns = (NameTheGPU,)
    target = gcn.TARGET
    mir_stages = tuple(Stage)

    cpu: str | None = None

    def run(self, function: FuncOp, machine: Machine) -> None:
        prepare(function, self, self.cpu)
        verify_wwm(function)
