"""The way from `llvm` and `ext` to allocated x86-64 code."""

from xdsl.passes import ModulePass

from ..codegen.preparation import preparation_passes
from ..mach.pipeline import allocation_passes, finishing_passes
from .expand_pseudos import ExpandPseudos
from .fold_addresses import FoldAddresses
from .selection import NATIVE_INTRINSICS, ConvertLLVMToLIR
from .selection.atomics import EXPAND_ATOMICS
from .two_address import TwoAddress
from .use_vex import UseVex

SELECTOR = ConvertLLVMToLIR.selector


def _folding_passes() -> list[ModulePass]:
    from .fold_loads import FoldLoads
    from .sink_vectors import SinkVectors

    return [FoldLoads(), SinkVectors()]


def polishing_passes(optimize: bool) -> list[ModulePass]:
    """Removing compares comes last, since it lets flags live across blocks."""
    needed: list[ModulePass] = [UseVex()]  # Once more, for the moves.
    if not optimize:
        return needed
    from .fold_reloads import FoldReloads
    from .redundant_compares import RemoveRedundantCompares
    from .shorten import ShortenInstructions

    return [*needed, FoldReloads(), ShortenInstructions(), RemoveRedundantCompares()]


def codegen_passes(*, optimize: bool = True, check: bool = False) -> list[ModulePass]:
    return [
        *preparation_passes(
            SELECTOR.target,
            NATIVE_INTRINSICS,
            EXPAND_ATOMICS,
            optimize=optimize,
            has_multiply_add=False,
        ),
        ConvertLLVMToLIR(optimize),
        UseVex(),
        FoldAddresses(),  # At any level: it saves allocation more time than it takes.
        *(_folding_passes() if optimize else ()),
        ExpandPseudos(),  # After the folds, which keep clear of fixed registers.
        TwoAddress(),
        *allocation_passes(optimize, check),
        *finishing_passes(optimize),
        *polishing_passes(optimize),
    ]
