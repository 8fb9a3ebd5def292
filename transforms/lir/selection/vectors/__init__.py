"""The vectors of x86-64: which there are at each `-march`, and how each of their ops is selected.

`code` is what the other files are written with. Each of those has a table of forms.
"""

from functools import cache

from xdsl.ir import Operation

from .....dialects.ext.lanes import lane_bits, vector_type
from .....dialects.ext.march import march_of
from .....dialects.lir import TARGET
from ....ext.vectors.unit import VectorUnit
from . import conversions, floats, integers, intrinsics, lanes, shuffles
from .code import LANES

_TABLES = (integers, floats, conversions, lanes, shuffles, intrinsics)


def unit_for(function: Operation) -> VectorUnit:
    features = march_of(function, TARGET).features
    return _unit(features, 256 if "avx2" in features and not _is_java(function) else 128)


def _is_java(op: Operation | None) -> bool:
    """At a yield point, its runtime keeps only 128 bits of each register."""
    while op is not None and op.name != "hir.func":
        op = op.parent_op()
    return op is not None


@cache
def _unit(features: frozenset[str], widest: int) -> VectorUnit:
    registers = [
        vector_type(lane, bits // lane_bits(lane))
        for lane in LANES
        for bits in (32, 64, 128, 256)
        if lane_bits(lane) < bits <= widest
    ]
    unit = VectorUnit(registers, shuffle_cost=shuffles.cost)
    if "ssse3" not in features:
        unit = VectorUnit(registers, shuffles.in_sse2, shuffle_cost=shuffles.cost)
    for table in _TABLES:
        table.FORMS.add_to(unit, features)
    return unit
