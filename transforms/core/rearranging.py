"""An n-D vector is one flat, row-major vector, so each change of its shape is a shuffle.

As in NumPy, a *view* of it is a shape, a stride for each dimension and a first lane. Transposing
permutes the strides, broadcasting makes one zero, and slicing moves the first lane.
"""

from collections.abc import Iterable, Sequence
from math import prod

from xdsl.ir import SSAValue

from ...dialects.ext import build
from ...dialects.ext.lanes import lane_count

ANY = -1
"""In place of a lane's number, where any value will do."""


def row_major(shape: Sequence[int]) -> list[int]:
    """The strides of a vector of this shape."""
    return [prod(shape[after:]) for after in range(1, len(shape) + 1)]


def view(shape: Sequence[int], strides: Sequence[int], first: int = 0) -> list[int]:
    """The numbers of a view's lanes, in its own row-major order."""
    lanes = [first]
    for size, stride in zip(shape, strides, strict=True):
        lanes = [lane + step * stride for lane in lanes for step in range(size)]
    return lanes


def pick(emit: build.Emitter, vector: SSAValue, lanes: Iterable[int]) -> SSAValue:
    lanes = list(lanes)
    if len(lanes) == lane_count(vector.type) and lanes == list(range(len(lanes))):
        return vector
    return emit.shuffle(vector, vector, lanes)


def pick_from_both(
    emit: build.Emitter, first: SSAValue, second: SSAValue, lanes: Iterable[int]
) -> SSAValue:
    """The numbers count on through `second`, which may have another length."""
    count = lane_count(first.type)
    longest = max(count, lane_count(second.type))
    padded = [_lengthened(emit, each, longest) for each in (first, second)]
    picks = [lane if lane < count else lane - count + longest for lane in lanes]
    return emit.shuffle(padded[0], padded[1], picks)


def _lengthened(emit: build.Emitter, vector: SSAValue, count: int) -> SSAValue:
    own = lane_count(vector.type)
    return pick(emit, vector, [*range(own), *[ANY] * (count - own)])


def overwritten(
    emit: build.Emitter, vector: SSAValue, lanes: Sequence[int], part: SSAValue
) -> SSAValue:
    """`vector`, with those of `part` in these lanes."""
    picks = list(range(lane_count(vector.type)))
    for source, lane in enumerate(lanes, len(picks)):
        picks[lane] = source
    return pick_from_both(emit, vector, part, picks)


def split(emit: build.Emitter, vector: SSAValue, length: int) -> list[SSAValue]:
    starts = range(0, lane_count(vector.type), length)
    return [pick(emit, vector, range(start, start + length)) for start in starts]


def joined(emit: build.Emitter, parts: Sequence[SSAValue]) -> SSAValue:
    """One after the other. Joining halves keeps the shuffles' total length near the result's."""
    if len(parts) == 1:
        return parts[0]
    middle = (len(parts) + 1) // 2
    first, second = joined(emit, parts[:middle]), joined(emit, parts[middle:])
    count = lane_count(first.type) + lane_count(second.type)
    return pick_from_both(emit, first, second, range(count))


def spread(
    emit: build.Emitter,
    vector: SSAValue,
    dimensions: Sequence[int],
    shape: Sequence[int],
) -> SSAValue:
    """A vector of `shape` in which `vector` runs along these dimensions, and is repeated along
    the others."""
    strides = dict(zip(dimensions, row_major([shape[each] for each in dimensions]), strict=True))
    return pick(emit, vector, view(shape, [strides.get(each, 0) for each in range(len(shape))]))


def transposed(
    emit: build.Emitter, vector: SSAValue, shape: Sequence[int], order: Sequence[int]
) -> SSAValue:
    """`order` names the dimensions of `shape` as the result has them."""
    strides = row_major(shape)
    lanes = view([shape[each] for each in order], [strides[each] for each in order])
    return pick(emit, vector, lanes)
