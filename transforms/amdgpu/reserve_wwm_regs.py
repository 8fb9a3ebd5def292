"""Closes the VGPRs that hold spilled SGPRs to the per-lane allocator.

Ordinary instructions write only the lanes that `EXEC` enables, so that allocator takes the other
lanes of a register for dead. In a lane carrier they are not.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.mach.llc_stage import Stage, require_stage

_CARRIER_POSITIONS = {gcn.SPILL_LANE: 0, gcn.RESTORE_LANE: 1}


def lane_carriers(function: mach.FuncOp) -> list[str]:
    """The VGPR of each lane spill and restore, in layout order."""
    carriers: list[str] = []
    for op in function.instructions():
        if (position := _CARRIER_POSITIONS.get(type(op))) is not None:
            carrier = op.form.data[position]
            if not isinstance(carrier, mach.Reg) or not isinstance(carrier.name, str):
                raise error_at(
                    op,
                    f"{op.mir_name} in {function.sym_name.data} uses a virtual VGPR; "
                    "whole-wave registers must be allocated before they are reserved",
                )
            carriers.append(carrier.name)
    return carriers


@dataclass(frozen=True)
class ClearRenamable(RewritePattern):
    """A later pass must not give a reserved register's value another home."""

    reserved: frozenset[str]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, mach.Instr):
            return
        for position, entry in enumerate(op.form.data):
            if type(entry) is mach.Reg and entry.name in self.reserved:
                if entry.flags & mach.RENAMABLE:
                    op.set_field(position, entry.with_flags(entry.flags & ~mach.RENAMABLE))
                    rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class ReserveWWMRegsPass(ModulePass):
    """Reserves the VGPRs that carry spilled SGPRs, as LLVM's pass of this name does.

    It adds them to the function's reserved whole-wave registers, clears `renamable` on every
    operand of a reserved register, and clears the non-WWM mask.
    """

    name = "amdgpu-reserve-wwm-regs"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op, gcn.TARGET):
            require_stage(function, self.name, (Stage.SSA, Stage.VIRTUAL, Stage.ALLOCATED))
            earlier = gcn.WWMState.of(function).reserved
            reserved = tuple(dict.fromkeys([*earlier, *lane_carriers(function)]))
            gcn.WWMState(reserved, non_wwm_mask=()).store(function)
            walker = PatternRewriteWalker(
                ClearRenamable(frozenset(reserved)), apply_recursively=False
            )
            walker.rewrite_region(function.body)
