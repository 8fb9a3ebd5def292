"""How far an access moves in memory as a loop runs, as far as its array's type tells."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ...analysis.nests.tree import Access, Loop, coefficient
from ...dialects.ext import layout
from ..core.casts import ranked_type
from ..core.elements import storage_type
from ..core.geometry import Geometry, geometry_of

CACHE_LINE = 64
USUAL_COUNT = 128
"""What a size or a loop's count is taken to be, where it is not known."""


def geometry(array: SSAValue) -> Geometry:
    return geometry_of(ranked_type(array))


def element_size(array: SSAValue) -> int:
    return layout.size_of(storage_type(ranked_type(array).element_type))


def likely_count(loop: Loop) -> int:
    if (count := loop.count) is not None:
        return count
    return min((USUAL_COUNT, *(max(each.constant or USUAL_COUNT, 1) for each in loop.spans)))


def _likely_strides(array: SSAValue) -> list[int]:
    known, strides, run = geometry(array), list[int](), 1
    for size, stride in zip(reversed(known.sizes), reversed(known.strides), strict=True):
        strides.append(run if stride is None else stride)
        run = max(run, abs(strides[-1]) * (size or USUAL_COUNT))
    return strides[::-1]


def likely_stride(access: Access, loop: Loop) -> int:
    """In bytes, and without its sign."""
    pairs = zip(access.subscripts, _likely_strides(access.array), strict=True)
    elements = sum(coefficient(index, loop.counter) * stride for index, stride in pairs)
    return abs(elements) * element_size(access.array)


def crowds_one_set(access: Access, loop: Loop) -> bool:
    """Whether its lines are known to fall into just a few of a cache's sets."""
    stride = likely_stride(access, loop)
    return None not in geometry(access.array).strides and stride > 0 == stride % (16 * CACHE_LINE)


def contiguous_axis(access: Access, loop: Loop) -> int | None:
    """The axis along which each iteration takes the next element, if there is one. That may rest
    on its stride being 1, where the type leaves all of the strides open to be so."""
    moves = [coefficient(each, loop.counter) for each in access.subscripts]
    if [each for each in moves if each] != [1]:
        return None
    axis, strides = moves.index(1), geometry(access.array).strides
    is_likely = strides[axis] is None and axis == len(strides) - 1 and 1 not in strides
    return axis if strides[axis] == 1 or is_likely else None


def unproven_arrays(accesses: Sequence[Access], loop: Loop) -> list[SSAValue]:
    """Those that are contiguous along a loop only if their last stride turns out to be 1."""
    contiguous = (each.array for each in accesses if contiguous_axis(each, loop) is not None)
    return [array for array in contiguous if 1 not in geometry(array).strides]


def traffic(accesses: Sequence[Access], loop: Loop) -> int:
    """The bytes of cache lines that an iteration enters, if this loop is the innermost."""
    return sum(
        min(likely_stride(each, loop), CACHE_LINE) * (2 if each.is_store else 1)
        for each in accesses
    )
