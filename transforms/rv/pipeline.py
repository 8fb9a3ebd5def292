"""The way from `llvm` and `ext` to allocated RV64 code."""

from xdsl.passes import ModulePass

from ..codegen.preparation import preparation_passes
from ..mach.pipeline import allocation_passes, finishing_passes
from .atomics import EXPAND_ATOMICS
from .selector import NATIVE_INTRINSICS, ConvertLLVMToRV

SELECTOR = ConvertLLVMToRV.selector


def _improving_passes() -> list[ModulePass]:
    from ..sextw.sextw_removal import SextWRemovalPass

    return [SextWRemovalPass()]


def codegen_passes(*, optimize: bool = True, check: bool = False) -> list[ModulePass]:
    return [
        *preparation_passes(
            SELECTOR.target,
            NATIVE_INTRINSICS,
            EXPAND_ATOMICS,
            optimize=optimize,
            has_multiply_add=False,
        ),
        ConvertLLVMToRV(optimize),
        *(_improving_passes() if optimize else ()),
        *allocation_passes(optimize, check),
        *finishing_passes(optimize),
    ]
