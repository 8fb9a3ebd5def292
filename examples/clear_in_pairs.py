"""A pass for AMDGPU: clear two neighbouring VGPRs with one instruction.

    v_mov_b32 v4, 0
    v_mov_b32 v5, 0    ->   v_pk_mov_b32 v[4:5], 0, 0

A matrix kernel starts by clearing hundreds of accumulators. llc expands the pseudo-instruction
into what the GPU has: `v_pk_mov_b32` on gfx90a, `v_mov_b64` on gfx942, and else two moves again.

lowerdeck llc --load clear_in_pairs.py --insert-before postrapseudos=clear-in-pairs IN.ll
"""

from lowerdeck.dialects import gcn, mach
from lowerdeck.rewriting import Pattern, Rewriter, apply_once
from lowerdeck.transforms.mach.stage import MachinePass

AMDGPU = mach.opcodes(gcn.TARGET)
MOVES = ("V_MOV_B32_e32", "AV_MOV_B32_IMM_PSEUDO")


def cleared_by(op: object) -> int | None:
    """The number of the VGPR that `op` sets to zero, if that is all that it does."""
    if isinstance(op, mach.Instr) and op.mir_name in MOVES and not op.behaviour.is_pinned:
        register, value, *implicit = op.fields
        if value == 0 and len(implicit) == 1 and register.name.startswith("vgpr"):
            return int(register.name.removeprefix("vgpr"))
    return None


class ClearPair(Pattern):
    """Merges a clear with that of the pair's other half, if only clears lie between them."""

    mir_opcodes = MOVES

    def rewrite(self, op: mach.Instr, rewriter: Rewriter) -> None:
        if (number := cleared_by(op)) is None:
            return
        other = op.prev_op
        while cleared_by(other) not in (None, number ^ 1):
            other = other.prev_op
        if cleared_by(other) is not None:
            pair = mach.Reg(f"vgpr{number & ~1}_vgpr{number | 1}")
            rewriter.replace(other, AMDGPU.V_MOV_B64_PSEUDO(pair, 0))
            rewriter.erase(op)


class ClearInPairs(MachinePass):
    name = "clear-in-pairs"
    target = gcn.TARGET
    mir_stages = (mach.Stage.ALLOCATED, mach.Stage.FRAMED)
    patterns = (ClearPair,)

    def run(self, function: mach.FuncOp, machine: mach.Machine) -> None:
        apply_once([ClearPair()], function.instructions())
