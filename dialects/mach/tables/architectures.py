"""The architectures that have tables, and the few facts that LLVM keeps in code and not in them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Architecture(NamedTuple):
    name: str
    """That of its tables' files."""
    banks: Mapping[str, str]
    """By the name under which pressure is counted, a class that has each such register once."""
    sometimes_reserved: tuple[str, ...] = ()
    """The frame and base pointers, and what a platform may keep for itself."""
    steady: tuple[str, ...] = ()
    """Reading these depends on no other instruction, as reading a constant register does not."""
    is_gpu: bool = False


_RISCV = Architecture("riscv64", {"gpr": "gpr", "fpr": "fpr64", "vr": "vr"}, ("x8", "x9"))
_AARCH64 = Architecture(
    "aarch64", {"gpr": "gpr64", "fpr": "fpr128", "ppr": "ppr"}, ("fp", "x18", "x19")
)
_X86 = Architecture(
    "x86_64", {"gpr": "gr64", "xmm": "vr128x", "mask": "vk64"}, ("rbp", "rbx"), steady=("rip",)
)
_AMDGPU = Architecture(
    "amdgcn", {"sgpr": "sgpr_32", "vgpr": "vgpr_32", "agpr": "agpr_32"}, is_gpu=True
)

ARCHITECTURES = {
    **dict.fromkeys(("riscv64", "riscv64be", "riscv32"), _RISCV),
    **dict.fromkeys(("aarch64", "aarch64_be", "arm64", "arm64e"), _AARCH64),
    **dict.fromkeys(("x86_64", "amd64"), _X86),
    "amdgcn": _AMDGPU,
}
"""By a function's `target`."""
