"""The way from Java methods with an explicit object model to allocated x86-64 code."""

from xdsl.passes import ModulePass

from ...mach.pipeline import allocation_passes, finishing_passes
from ..expand_pseudos import ExpandPseudos
from ..fold_addresses import FoldAddresses
from ..fold_loads import FoldLoads
from ..pipeline import polishing_passes
from ..two_address import TwoAddress
from ..use_vex import UseVex
from .gc_maps import GCMaps
from .null_checks import FoldNullChecks
from .safepoints import FindSafepoints
from .selection import ConvertHIRToLIR
from .stack_checks import StackChecks
from .yield_points import YieldPoints


def java_passes(optimize: bool = True, check: bool = False) -> list[ModulePass]:
    return [
        ConvertHIRToLIR(optimize),
        UseVex(),
        YieldPoints(),
        FindSafepoints(),  # After yield points, which are safepoints.
        FoldAddresses(),
        FoldLoads(),
        FoldNullChecks(),  # After the folds, which move accesses.
        ExpandPseudos(),
        TwoAddress(),
        *allocation_passes(optimize, check),
        GCMaps(),  # While moves are still generic, and slots are still named.
        *finishing_passes(optimize),
        StackChecks(),  # Once the frame's size is known.
        *polishing_passes(optimize),
    ]
