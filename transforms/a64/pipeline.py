"""The way from `llvm` and `ext` to allocated AArch64 code."""

from xdsl.passes import ModulePass

from ..codegen.preparation import preparation_passes
from ..mach.pipeline import allocation_passes, finishing_passes
from .atomics import EXPAND_ATOMICS
from .selector import NATIVE_INTRINSICS, ConvertLLVMToA64

SELECTOR = ConvertLLVMToA64.selector


def _improving_passes() -> list[ModulePass]:
    from .combine import Combine
    from .reuse_flags import ReuseFlags

    return [Combine(), ReuseFlags()]


def codegen_passes(*, optimize: bool = True, check: bool = False) -> list[ModulePass]:
    return [
        *preparation_passes(
            SELECTOR.target,
            NATIVE_INTRINSICS,
            EXPAND_ATOMICS,
            optimize=optimize,
            has_multiply_add=True,
        ),
        ConvertLLVMToA64(optimize),
        *(_improving_passes() if optimize else ()),
        *allocation_passes(optimize, check),
        *finishing_passes(optimize),
        *(_improving_passes() if optimize else ()),  # Again, now that every offset is known.
    ]
