"""What the allocating AMDGPU passes share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn.subtarget import CPU, Subtarget
from ...dialects.mach import FuncOp, Instr, Reg
from ...dialects.mach.llc_stage import Stage, require_stage
from ..mach.stage import placed_at, require_machine_code


@dataclass(frozen=True)
class GPUPass(ModulePass):
    """A pass over each AMDGPU function. `cpu` names the GPU where the input does not."""

    cpu: str | None = None

    mir_stages: ClassVar[tuple[Stage, ...]] = (Stage.VIRTUAL, Stage.ALLOCATED)
    """The stages of llc whose MIR it is safe on."""

    @abstractmethod
    def run(self, function: FuncOp, subtarget: Subtarget) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op, gcn.TARGET):
            if function.body.first_block is None:
                continue
            if self.cpu is not None:
                function.attributes[CPU] = StringAttr(self.cpu)
            if any(block.args for block in function.body.blocks):
                raise error_at(function, f"{self.name} needs a function without phis")
            require_machine_code(function)
            require_stage(function, self.name, self.mir_stages)
            if Stage.SSA not in self.mir_stages:
                self._require_allocated_sgprs(function)
            with placed_at(function):
                self.run(function, Subtarget.of(function))

    def _require_allocated_sgprs(self, function: FuncOp) -> None:
        """Until then, neither the spills nor the callee-saved SGPRs in use are known."""
        for op in function.instructions():
            for each in op.form.registers:
                if each.flags & mach.DEF and (each.reg_class or "").startswith(("sgpr", "sreg")):
                    cause = f"{self.name} is not safe on {function.sym_name.data}, which is MIR"
                    raise error_at(op, f"{cause} from before SGPRs are allocated")


def map_registers(op: Instr, change: Callable[[Reg], Reg | None]) -> None:
    """Replace each register field of an instruction."""
    old = op.form.data
    new = tuple(change(entry) if type(entry) is Reg else entry for entry in old)
    if any(first is not second for first, second in zip(old, new, strict=True)):
        op.properties["form"] = mach.form_of(new)


def is_debug(op: Instr) -> bool:
    return (op.mir_name or "").startswith("DBG_")
