"""The ops that make vectors or move their lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from operator import mul

from xdsl.dialects import vector
from xdsl.ir import Operation, SSAValue

from ....diagnostics import Error
from ....dialects.core.vector import shapes
from ....dialects.core.vector.checks import Shape, shape_of
from ....dialects.core.vector.shapes import numbers
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector, lane_count, vector_type
from .. import extents
from ..lowering import Lowering, LowerOp, Values
from ..rearranging import ANY, overwritten, pick, pick_from_both, row_major, transposed, view
from ..types import lower_type


class LowerVectorBroadcast(LowerOp):
    """A splat of a scalar, or a shuffle that repeats a vector."""

    roots = (vector.BroadcastOp,)

    def lower(self, op: vector.BroadcastOp, lowering: Lowering) -> Values:
        source, own, shape = lowering[op.source], shape_of(op.source), shape_of(op.vector)
        if not is_vector(source.type):
            return [lowering.emit.splat(source, prod(shape))]
        own = (1,) * (len(shape) - len(own)) + own
        if len(own) > len(shape) or any(a not in (1, b) for a, b in zip(own, shape, strict=True)):
            raise Error(f"{op.source.type} cannot be broadcast to {op.vector.type}")
        strides = [0 if size == 1 else step for size, step in zip(own, row_major(own), strict=True)]
        return [pick(lowering.emit, source, view(shape, strides))]


@dataclass(frozen=True)
class _Position:
    """Where a part of a vector starts."""

    first: extents.Extent
    """The number of its first lane."""
    choices: Sequence[int]
    """What `first` may turn out to be. None at all for MLIR's position of -1, which is poison."""


def _position(
    lowering: Lowering, op: vector.ExtractOp | vector.InsertOp, whole: Shape, part: SSAValue
) -> _Position:
    emit, indices = lowering.emit, op.get_mixed_position()
    if whole[len(indices) :] != shape_of(part):
        raise Error(f"{part.type} is not what lies at this position")
    if ANY in indices:
        return _Position(0, ())
    first: extents.Extent = 0
    choices = [0]
    for index, size, stride in zip(indices, whole, row_major(whole), strict=False):
        if isinstance(index, int) and not 0 <= index < size:
            raise Error(f"the position {index} is outside a dimension of size {size}")
        steps = [index] if isinstance(index, int) else range(size)
        choices = [lane + step * stride for lane in choices for step in steps]
        step = index if isinstance(index, int) else lowering[index]
        first = extents.add(emit, first, extents.multiply(emit, step, stride))
    return _Position(first, choices)


class LowerVectorExtract(LowerOp):
    """One lane, a shuffle, or for a dynamic position a choice among shuffles."""

    roots = (vector.ExtractOp,)

    def lower(self, op: vector.ExtractOp, lowering: Lowering) -> Values:
        emit, source, type_ = lowering.emit, lowering[op.vector], lower_type(op.result.type)
        at = _position(lowering, op, shape_of(op.vector), op.result)
        if not at.choices:
            return [emit(build.undef(type_))]
        if not is_vector(type_):
            return [emit.extract_lane(source, at.first)]
        result, *others = (
            pick(emit, source, range(first, first + lane_count(type_))) for first in at.choices
        )
        for first, part in zip(at.choices[1:], others, strict=True):
            result = emit.select(emit.compare("eq", lowering.index(at.first), first), part, result)
        return [result]


class LowerVectorInsert(LowerOp):
    """One lane, a shuffle, or for a dynamic position a blend with the repeated part."""

    roots = (vector.InsertOp,)

    def lower(self, op: vector.InsertOp, lowering: Lowering) -> Values:
        emit, part, whole = lowering.emit, lowering[op.source], lowering[op.dest]
        at = _position(lowering, op, shape_of(op.dest), op.source)
        if not at.choices:
            return [emit(build.undef(whole.type))]
        if not is_vector(part.type):
            return [emit.insert_lane(whole, part, at.first)]
        length = lane_count(part.type)
        if isinstance(at.first, int):
            return [overwritten(emit, whole, range(at.first, at.first + length), part)]
        starts = range(0, lane_count(whole.type), length)
        firsts = emit(build.vector_constant(starts, vector_type(at.first.type, len(starts))))
        is_chosen = emit.compare("eq", firsts, emit.splat(at.first, len(starts)))
        mask = pick(emit, is_chosen, view([len(starts), length], [1, 0]))
        return [emit.select(mask, pick(emit, part, [*range(length)] * len(starts)), whole)]


def _slice(whole: Shape, offsets: Sequence[int], part: Shape) -> list[int]:
    """The lanes of a part that lies along the last dimensions."""
    strides = row_major(whole)
    return view(part, strides[len(whole) - len(part) :], sum(map(mul, offsets, strides)))


class LowerExtractStridedSlice(LowerOp):
    """A shuffle."""

    roots = (shapes.ExtractStridedSliceOp,)

    def lower(self, op: shapes.ExtractStridedSliceOp, lowering: Lowering) -> Values:
        lanes = _slice(shape_of(op.source), numbers(op.offsets), shape_of(op.result))
        return [pick(lowering.emit, lowering[op.source], lanes)]


class LowerInsertStridedSlice(LowerOp):
    """A shuffle of both vectors."""

    roots = (shapes.InsertStridedSliceOp,)

    def lower(self, op: shapes.InsertStridedSliceOp, lowering: Lowering) -> Values:
        lanes = _slice(shape_of(op.dest), numbers(op.offsets), shape_of(op.source))
        return [overwritten(lowering.emit, lowering[op.dest], lanes, lowering[op.source])]


class LowerVectorShuffle(LowerOp):
    """A shuffle in which the lanes of each row stay together."""

    roots = (vector.ShuffleOp,)

    def lower(self, op: vector.ShuffleOp, lowering: Lowering) -> Values:
        if (row_shape := shape_of(op.v1)[1:]) != shape_of(op.result)[1:]:
            raise Error(f"{op.result.type} does not have the rows of {op.v1.type}")
        length, rows = prod(row_shape), op.mask.get_values()
        lanes = [ANY if row == ANY else row * length + at for row in rows for at in range(length)]
        return [pick_from_both(lowering.emit, lowering[op.v1], lowering[op.v2], lanes)]


class LowerInterleave(LowerOp):
    """A shuffle that takes from the two by turns."""

    roots = (shapes.InterleaveOp,)

    def lower(self, op: shapes.InterleaveOp, lowering: Lowering) -> Values:
        count = prod(shape_of(op.lhs))
        lanes = view([count, 2], [1, count])
        return [lowering.emit.shuffle(lowering[op.lhs], lowering[op.rhs], lanes)]


class LowerDeinterleave(LowerOp):
    """A shuffle for the even lanes, and one for the odd."""

    roots = (shapes.DeinterleaveOp,)

    def lower(self, op: shapes.DeinterleaveOp, lowering: Lowering) -> Values:
        source, count = lowering[op.source], prod(shape_of(op.source))
        return [pick(lowering.emit, source, range(first, count, 2)) for first in (0, 1)]


class LowerVectorTranspose(LowerOp):
    """A shuffle."""

    roots = (shapes.TransposeOp,)

    def lower(self, op: shapes.TransposeOp, lowering: Lowering) -> Values:
        order = op.permutation.get_values()
        return [transposed(lowering.emit, lowering[op.vector], shape_of(op.vector), order)]


class LowerVectorCast(LowerOp):
    """The same bits: a bitcast, or nothing if only the shape changes."""

    roots = (shapes.ShapeCastOp, shapes.BitcastOp, vector.BitcastOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [lowering.emit.bitcast(lowering[op.operands[0]], lower_type(op.results[0].type))]


class LowerVectorFromElements(LowerOp):
    """Inserts each lane."""

    roots = (shapes.FromElementsOp,)

    def lower(self, op: shapes.FromElementsOp, lowering: Lowering) -> Values:
        emit, scalars = lowering.emit, lowering.all(op.elements)
        result = emit(build.undef(lower_type(op.result.type)))
        for lane, scalar in enumerate(scalars):
            result = emit.insert_lane(result, scalar, lane)
        return [result]


class LowerVectorToElements(LowerOp):
    """Extracts each lane."""

    roots = (shapes.ToElementsOp,)

    def lower(self, op: shapes.ToElementsOp, lowering: Lowering) -> Values:
        source = lowering[op.source]
        return [lowering.emit.extract_lane(source, lane) for lane in range(len(op.elements))]


class LowerStep(LowerOp):
    """A constant."""

    roots = (shapes.StepOp,)

    def lower(self, op: shapes.StepOp, lowering: Lowering) -> Values:
        type_ = lower_type(op.result.type)
        return [lowering.emit(build.vector_constant(range(lane_count(type_)), type_))]


PATTERNS = (
    LowerVectorBroadcast,
    LowerVectorExtract,
    LowerVectorInsert,
    LowerExtractStridedSlice,
    LowerInsertStridedSlice,
    LowerVectorShuffle,
    LowerInterleave,
    LowerDeinterleave,
    LowerVectorTranspose,
    LowerVectorCast,
    LowerVectorFromElements,
    LowerVectorToElements,
    LowerStep,
)
