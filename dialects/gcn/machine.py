"""AMDGPU as the shared allocator sees it: the VGPRs. SGPRs are allocated before we start."""

from __future__ import annotations

from collections.abc import Sequence

from ..mach import Convention, FuncOp, Instr, Machine, RegisterClass, implicit
from .envelope import is_kernel
from .lanes import writes_exec
from .registers import subregister, tuple_of, words_of
from .subtarget import VGPR_COUNT, Subtarget
from .wwm import WWMState

VGPRS = tuple(f"vgpr{n}" for n in range(VGPR_COUNT))
CALLEE_SAVED_VGPRS = tuple(VGPRS[n] for n in range(40, VGPR_COUNT) if n % 16 >= 8)
CALLEE_SAVED_SGPRS = tuple(
    f"sgpr{n}"
    for first, last in ((30, 31), (34, 39), (48, 55), (64, 71), (80, 87), (96, 105))
    for n in range(first, last + 1)
)
"""Without the stack and frame pointers, `sgpr32` and `sgpr33`, which LLVM's prologue keeps."""
RETURN_ADDRESS = ("sgpr30", "sgpr31")

_WIDTHS = (*range(2, 13), 16, 32)
_CONSTANT_MOVES = ("V_MOV_B32_e32", "V_MOV_B64_PSEUDO", "AV_MOV_B32_IMM_PSEUDO")


def _classes() -> list[RegisterClass]:
    """An `av` class may have AGPRs too, which we never choose."""
    classes = [RegisterClass(name, VGPRS, 4) for name in ("vgpr_32", "av_32", "vgpr_32_lo256")]
    classes.append(RegisterClass("vgpr_32_lo128", VGPRS[:128], 4))
    for width in _WIDTHS:
        tuples = tuple(tuple_of(VGPRS[n : n + width]) for n in range(VGPR_COUNT - width + 1))
        for bank in ("vreg", "av"):
            classes.append(RegisterClass(f"{bank}_{32 * width}", tuples, 4 * width))
            classes.append(RegisterClass(f"{bank}_{32 * width}_align2", tuples[::2], 4 * width))
    return classes


class GCNMachine(Machine):
    classes = _classes()
    conventions = {
        "kernel": Convention(),
        "csr_amdgpu": Convention(CALLEE_SAVED_VGPRS),
        "csr_amdgpu_gfx90ainsts": Convention(CALLEE_SAVED_VGPRS),
    }
    stack_pointer = "sgpr32"
    frame_pointer = "sgpr33"
    word_size = stack_alignment = 4
    has_lanes = True

    def units(self, register: str) -> Sequence[str]:
        return words_of(register)

    def subregister(self, register: str, index: str) -> str:
        return subregister(register, index)

    def closed_registers(self, function: FuncOp) -> Sequence[str]:
        return [*VGPRS[Subtarget.of(function).vgpr_budget :], *WWMState.of(function).closed_words]

    def convention_of(self, function: FuncOp) -> Convention:
        return self.conventions["kernel" if is_kernel(function) else "csr_amdgpu"]

    def rematerialization_cost(self, op: Instr) -> int | None:
        if op.mir_name not in _CONSTANT_MOVES:
            return None
        _, source, *others = op.form.data
        return 1 if type(source) is int and others == [implicit("exec")] else None

    def changes_lanes(self, op: Instr) -> bool:
        return writes_exec(op)


MACHINE = GCNMachine()
