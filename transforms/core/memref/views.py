"""The ops that give another view of the same memory."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from ....diagnostics import Error
from ....dialects.core import memref as ours
from ....dialects.ext import build
from ..addresses import runs_at_most_once
from ..buffers import Buffer, advance
from ..casts import ranked_type
from ..elements import storage_type
from ..extents import Extent, add, filled, mixed, multiply, product, strides_for
from ..geometry import Geometry, geometry_of
from ..lowering import Lowering, LowerOp, Unit, Values
from ..memory import frame_slot
from ..types import MEMREFS, lower_type
from ..unranked import Unranked, pointers_of


def _result(lowering: Lowering, buffer: Buffer) -> Values:
    """The op's one result, which is `buffer` in the result's type."""
    type_ = ranked_type(lowering.op.results[0])
    if not len(buffer.sizes) == len(buffer.strides) == type_.get_num_dims():
        raise Error(f"'{lowering.op.name}' does not give the rank of {type_}")
    return [lowering.memref(replace(buffer, type=type_))]


def _is_only_read(array: SSAValue) -> bool:
    """Whether each user is done with an unranked `memref`'s descriptor when it has run."""
    users = (use.operation for use in array.uses)
    return all(
        user.name == "func.call" or (user.name.startswith("memref.") and _keeps_no_descriptor(user))
        for user in users
    )


def _keeps_no_descriptor(op: Operation) -> bool:
    if op.name in ("memref.store", "memref.alloca_scope.return"):
        return False
    return all(type(t) is MemRefType or not isinstance(t, MEMREFS) for t in op.result_types)


class LowerMemrefCast(LowerOp):
    """Keeps all numbers. They go to a descriptor on the stack if the result is unranked."""

    roots = (memref.CastOp, memref.MemorySpaceCastOp, ours.MemorySpaceCastOp)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        casts = (op for op in unit.ops if isinstance(op, self.roots))
        self.sharing = {op for op in casts if runs_at_most_once(op) or _is_only_read(op.results[0])}

    def lower(self, op: memref.CastOp | memref.MemorySpaceCastOp, lowering: Lowering) -> Values:
        emit, is_ranked = lowering.emit, isinstance(op.dest.type, MemRefType)
        if not isinstance(op.source.type, MemRefType):
            if not is_ranked:
                return [lowering[op.source]]
            descriptor = Unranked.of(emit, lowering[op.source]).descriptor
            return [lowering.memref(Buffer.read(emit, ranked_type(op.dest), descriptor))]
        buffer = lowering.buffer(op.source)
        if is_ranked:
            return _result(lowering, buffer)
        if op in self.sharing:
            descriptor = frame_slot(lowering, lower_type(buffer.type))
        else:
            descriptor = emit(build.alloca(lower_type(buffer.type), lowering.index(1)))
        buffer.write(emit, descriptor)
        return [Unranked(lowering.index(len(buffer.sizes)), descriptor).struct(emit)]


class DropPromise(LowerOp):
    """Gives the operands, of which the op only promises something."""

    roots = (memref.AssumeAlignmentOp, ours.DistinctObjectsOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return op.operands[: len(op.results)]


def _kept_dimensions(
    sizes: Sequence[Extent], strides: Sequence[Extent], result: Geometry
) -> Sequence[int]:
    """A subview may drop dimensions of size 1. Where there is a choice, the strides tell."""
    if len(sizes) == len(result.sizes):
        return range(len(sizes))
    for heeds_strides in (True, False):
        kept: list[int] = []
        for at in reversed(range(len(sizes))):
            is_next = len(kept) < len(result.sizes) and result.sizes[-1 - len(kept)] == 1
            if is_next and heeds_strides:
                stride = strides[at] if isinstance(strides[at], int) else None
                is_next = result.strides[-1 - len(kept)] == stride
            if sizes[at] != 1 or is_next:
                kept.append(at)
        if [sizes[at] == 1 for at in reversed(kept)] == [size == 1 for size in result.sizes]:
            return kept[::-1]
    raise Error("the sizes of this subview do not match its result's type")


class LowerSubview(LowerOp):
    """Starts at the element at the offsets."""

    roots = (memref.SubviewOp,)

    def lower(self, op: memref.SubviewOp, lowering: Lowering) -> Values:
        emit, source = lowering.emit, lowering.buffer(op.source)
        offsets = mixed(op.static_offsets, lowering.all(op.offsets))
        sizes = mixed(op.static_sizes, lowering.all(op.sizes))
        steps = mixed(op.static_strides, lowering.all(op.strides))
        start, offset = source.address(emit, offsets), source.offset
        result = geometry_of(ranked_type(op.result))
        if result.offset is None:
            for index, stride in zip(offsets, source.strides, strict=True):
                offset = add(emit, offset, multiply(emit, index, stride))
        strides = [multiply(emit, *pair) for pair in zip(source.strides, steps, strict=True)]
        kept = _kept_dimensions(sizes, strides, result)
        sizes, strides = [sizes[at] for at in kept], [strides[at] for at in kept]
        view = replace(source, start=start, offset=offset, sizes=sizes, strides=strides)
        return _result(lowering, view)


class LowerReinterpretCast(LowerOp):
    """The new offset counts from where the old one did."""

    roots = (memref.ReinterpretCastOp, ours.ReinterpretCastOp)

    def lower(self, op: memref.ReinterpretCastOp, lowering: Lowering) -> Values:
        type_, (allocated, aligned) = ranked_type(op.result), pointers_of(lowering, op.source)
        offset = next(iter(mixed(op.static_offsets, lowering.all(op.offsets))), 0)
        sizes = mixed(op.static_sizes, lowering.all(op.sizes))
        strides = mixed(op.static_strides, lowering.all(op.strides))
        start = advance(lowering.emit, aligned, storage_type(type_.element_type), offset)
        return _result(lowering, Buffer(type_, allocated, start, offset, sizes, strides))


class LowerView(LowerOp):
    """Starts at the byte at the shift."""

    roots = (memref.ViewOp,)

    def lower(self, op: memref.ViewOp, lowering: Lowering) -> Values:
        emit, source, type_ = lowering.emit, lowering.buffer(op.source), ranked_type(op.result)
        start = source.address(emit, [lowering[op.byte_shift]])
        sizes = filled(geometry_of(type_).sizes, lowering.all(op.sizes))
        view = Buffer(type_, source.allocated, start, 0, sizes, strides_for(emit, sizes))
        return _result(lowering, view)


class LowerTranspose(LowerOp):
    """Permutes the sizes and the strides."""

    roots = (ours.TransposeOp,)

    def lower(self, op: ours.TransposeOp, lowering: Lowering) -> Values:
        source = lowering.buffer(op.source)
        sizes, strides = ([each[at] for at in op.order] for each in (source.sizes, source.strides))
        return _result(lowering, replace(source, sizes=sizes, strides=strides))


def _groups(op: memref.AlterShapeOperation, wide: SSAValue, narrow: SSAValue) -> list[list[int]]:
    """For each dimension of `narrow`, those of `wide` that it stands for."""
    groups = [[each.value.data for each in group] for group in op.reassociation]
    wide_rank, narrow_rank = (ranked_type(each).get_num_dims() for each in (wide, narrow))
    is_whole = all(groups) and sum(map(len, groups)) == wide_rank
    if len(groups) != narrow_rank or (groups and not is_whole):
        raise Error(f"the groups of '{op.name}' do not match its types")
    return groups


class LowerCollapseShape(LowerOp):
    """A group has the stride of its last dimension whose size is not 1."""

    roots = (memref.CollapseShapeOp,)

    def lower(self, op: memref.CollapseShapeOp, lowering: Lowering) -> Values:
        source, groups = lowering.buffer(op.src), _groups(op, op.src, op.result)
        sizes = [product(lowering.emit, (source.sizes[at] for at in group)) for group in groups]
        strides = [self._stride(lowering, source, group) for group in groups]
        return _result(lowering, replace(source, sizes=sizes, strides=strides))

    def _stride(self, lowering: Lowering, source: Buffer, group: list[int]) -> Extent:
        if source.geometry.is_row_major:
            return source.strides[group[-1]]
        emit, (first, *others) = lowering.emit, [d for d in group if source.sizes[d] != 1] or group
        stride = source.strides[first]
        for at in others:
            if isinstance(size := source.sizes[at], int):
                stride = source.strides[at]
            else:
                choices = map(lowering.index, (stride, source.strides[at]))
                stride = emit.select(emit.compare("eq", size, 1), *choices)
        return stride


class LowerExpandShape(LowerOp):
    """Each group is row-major, and ends with the stride of the dimension that it was."""

    roots = (memref.ExpandShapeOp,)

    def lower(self, op: memref.ExpandShapeOp, lowering: Lowering) -> Values:
        source, groups = lowering.buffer(op.src), _groups(op, op.result, op.src)
        sizes = mixed(op.static_output_shape, lowering.all(op.output_shape))
        if len(sizes) != ranked_type(op.result).get_num_dims():
            raise Error(f"the output shape does not have the rank of {op.result.type}")
        strides: list[Extent] = [] if groups else [1] * len(sizes)
        for group, last in zip(groups, source.strides, strict=True):
            strides += strides_for(lowering.emit, [sizes[at] for at in group], last)
        return _result(lowering, replace(source, sizes=sizes, strides=strides))


PATTERNS = (
    LowerMemrefCast,
    DropPromise,
    LowerSubview,
    LowerReinterpretCast,
    LowerView,
    LowerTranspose,
    LowerCollapseShape,
    LowerExpandShape,
)
