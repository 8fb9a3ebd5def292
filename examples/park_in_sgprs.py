"""A pass for AMDGPU: keep uniform values in SGPRs while they wait, if more waves then fit.

Float arithmetic leaves its result in a VGPR even where every lane computes the same.

lowerdeck llc --load park_in_sgprs.py --insert-after finalize-isel=park-in-sgprs IN.ll
"""

from dataclasses import dataclass

from lowerdeck.analysis.gcn.occupancy import Occupancy
from lowerdeck.analysis.gcn.uniformity import Uniformity
from lowerdeck.analysis.pressure import RegisterPressure
from lowerdeck.dialects import gcn, mach
from lowerdeck.rewriting import Pattern, Rewriter, apply_once
from lowerdeck.transforms.mach.stage import MachinePass

VGPR, SGPR = mach.reg_class("vgpr_32"), mach.reg_class("sreg_32_xm0")
MOST_SGPRS = 80


def can_wait(op: mach.Instr, uniformity: Uniformity) -> bool:
    """Whether its result is uniform wherever it is read, which is only in other blocks."""
    if not isinstance(op, gcn.VALU) or op.result_types != (VGPR,):
        return False
    return all(
        isinstance(user, gcn.VALU)
        and not user.description.is_convergent  # That may read inactive lanes.
        and user.parent is not op.parent
        and uniformity.is_uniform(op.result, at=user)
        for user in (use.operation for use in op.result.uses)
    )


@dataclass(eq=False, repr=False)
class Park(Pattern):
    """Each reader gets a copy, which llc folds away wherever the opcode takes an SGPR."""

    roots = (gcn.VALU,)

    def rewrite(self, op: mach.Instr, rewriter: Rewriter) -> None:
        uses = list(op.result.uses)
        parked = gcn.V_READFIRSTLANE_B32(SGPR, src0=op.result)
        rewriter.insert_before(parked, op.next_op)
        for use in uses:
            copy = mach.COPY(VGPR, parked.result)
            rewriter.insert_before(copy, use.operation)
            rewriter.set_operand(use.operation, use.index, copy.result)


class ParkInSGPRs(MachinePass):
    name = "park-in-sgprs"
    target = gcn.TARGET
    mir_stages = (mach.Stage.SSA,)
    patterns = (Park,)

    def run(self, function: mach.FuncOp, machine: mach.Machine) -> None:
        uniformity, occupancy = Uniformity(function), Occupancy(function)
        peak = RegisterPressure(function).peak()
        chosen = [op for op in function.instructions() if can_wait(op, uniformity)]
        del chosen[max(MOST_SGPRS - peak["sgpr"], 0) :]
        moved = {"sgpr": peak["sgpr"] + len(chosen), "vgpr": peak["vgpr"] - len(chosen)}
        if occupancy.waves(**moved, agpr=peak["agpr"]) > occupancy.waves(**peak):
            apply_once([Park()], chosen)
