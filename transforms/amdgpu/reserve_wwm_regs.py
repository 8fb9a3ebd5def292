"""Closes the VGPRs that hold spilled SGPRs to the per-lane allocator.

Ordinary instructions write only the lanes that `EXEC` enables, so that allocator takes the other
lanes of a register for dead. In a lane carrier they are not.
"""

from dataclasses import dataclass, replace

from ...diagnostics.ir import error_at
from ...dialects import gcn
from ...dialects.gcn import WWMState
from ...dialects.gcn.lanes import carrier_of
from ...dialects.mach import RENAMABLE, FuncOp, Instr, Machine, Reg
from ...dialects.mach.llc_stage import Stage
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass


def lane_carriers(function: FuncOp) -> dict[Instr, str]:
    """The VGPR of each lane spill and restore, in layout order."""
    carriers: dict[Instr, str] = {}
    for op in function.instructions():
        match carrier_of(op):
            case None:
                pass
            case Reg(str(name)):
                carriers[op] = name
            case _:
                raise error_at(
                    op,
                    f"{op.mir_name} in {function.sym_name.data} uses a virtual VGPR; "
                    "whole-wave registers must be allocated before they are reserved",
                )
    return carriers


@dataclass(eq=False, repr=False)
class ReserveLaneCarrier(Pattern):
    """The VGPR of a lane spill or restore joins its function's reserved registers."""

    roots = (gcn.SPILL_LANE, gcn.RESTORE_LANE)
    is_required = True

    function: FuncOp
    carriers: dict[Instr, str]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        state = WWMState.of(self.function)
        if op in self.carriers and self.carriers[op] not in state.reserved:
            replace(state, reserved=(*state.reserved, self.carriers[op])).store(self.function)
            rewriter.notify_op_modified(self.function)


@dataclass(eq=False, repr=False)
class ClearRenamable(Pattern):
    """A later pass must not give a reserved register's value another home."""

    roots = (Instr,)
    is_required = True

    function: FuncOp
    reserved: frozenset[str]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        for position, field in enumerate(op.form.data):
            if isinstance(field, Reg) and field.flags & RENAMABLE and field.name in self.reserved:
                if op.parent_op() is self.function:
                    op.set_field(position, field.with_flags(field.flags & ~RENAMABLE))
                    rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class ClearNonWWMMask(Pattern):
    """The registers that were kept from the whole-wave allocator are open again."""

    roots = (FuncOp,)
    is_required = True

    function: FuncOp

    def rewrite(self, op: FuncOp, rewriter: Rewriter) -> None:
        if op is self.function and (state := WWMState.of(op)).non_wwm_mask:
            replace(state, non_wwm_mask=()).store(op)
            rewriter.notify_op_modified(op)


class ReserveWWMRegsPass(MachinePass):
    """Reserves the VGPRs that carry spilled SGPRs, as LLVM's pass of this name does.

    It adds them to the function's reserved whole-wave registers, clears `renamable` on every
    operand of a reserved register, and clears the non-WWM mask.
    """

    name = "amdgpu-reserve-wwm-regs"
    patterns = (ReserveLaneCarrier, ClearRenamable, ClearNonWWMMask)
    target = gcn.TARGET
    mir_stages = (Stage.SSA, Stage.VIRTUAL, Stage.ALLOCATED)

    def patterns_for(self, function: FuncOp) -> list[Pattern]:
        """The patterns for one function, which may run in any order, under any walker."""
        carriers = lane_carriers(function)
        reserved = frozenset([*WWMState.of(function).reserved, *carriers.values()])
        return [
            ReserveLaneCarrier(function, carriers),
            ClearRenamable(function, reserved),
            ClearNonWWMMask(function),
        ]

    def run(self, function: FuncOp, machine: Machine) -> None:
        ops = [function, *function.instructions()]
        for pattern in self.patterns_for(function):
            apply_once([pattern], ops)
