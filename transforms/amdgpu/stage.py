"""What the passes that need to know the GPU share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.gcn.subtarget import CPU, Subtarget
from ...dialects.mach import FuncOp, Instr, Reg
from ...dialects.mach.llc_stage import Stage
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass

AFTER_SGPR_ALLOCATION = (Stage.VIRTUAL, Stage.ALLOCATED)


@dataclass
class NameTheGPU(Pattern):
    """A function records the GPU that a pass was told of, for the passes after it."""

    roots = (FuncOp,)
    is_required = True

    cpu: str

    def rewrite(self, op: FuncOp, rewriter: Rewriter) -> None:
        if op.attributes.get(CPU) != StringAttr(self.cpu):
            op.attributes[CPU] = StringAttr(self.cpu)
            rewriter.notify_op_modified(op)


def prepare(function: FuncOp, for_pass: MachinePass, cpu: str | None) -> Subtarget:
    """Refuse a function that is not ready for a pass, and find its GPU: `cpu`, or the input's."""
    if any(block.args for block in function.body.blocks):
        raise error_at(function, f"{for_pass.name} needs a function without phis")
    if Stage.SSA not in for_pass.mir_stages:
        _require_allocated_sgprs(function, for_pass.name)
    if cpu is not None:
        apply_once([NameTheGPU(cpu)], [function])
    return Subtarget.of(function)


def _require_allocated_sgprs(function: FuncOp, pass_name: str) -> None:
    """Until then, neither the spills nor the callee-saved SGPRs in use are known."""
    for op in function.instructions():
        for each in op.form.registers:
            if each.flags & mach.DEF and (each.reg_class or "").startswith(("sgpr", "sreg")):
                cause = f"{pass_name} is not safe on {function.sym_name.data}, which is MIR"
                raise error_at(op, f"{cause} from before SGPRs are allocated")


def map_registers(op: Instr, change: Callable[[Reg], Reg], rewriter: Rewriter) -> None:
    """Replace each register field of an instruction."""
    old = op.form.data
    new = tuple(change(entry) if type(entry) is Reg else entry for entry in old)
    if new != old:
        op.properties["form"] = mach.form_of(new)
        rewriter.notify_op_modified(op)


def is_debug(op: Instr) -> bool:
    return (op.mir_name or "").startswith("DBG_")
