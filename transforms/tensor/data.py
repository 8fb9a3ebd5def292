"""Moves the ops that make, read, view and update tensors to memrefs."""

from collections.abc import Sequence

from xdsl.dialects import arith, bufferization, memref, tensor
from xdsl.dialects.builtin import MemRefType, SymbolRefAttr, UnrankedMemRefType
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.tensors.in_place import VECTOR_READS, VECTOR_WRITES
from ...analysis.tensors.ownership import AnyMemRef
from ...analysis.tensors.slices import folded, slice_of
from ...dialects.core import bufferization as more_bufferization
from ...dialects.core import memref as more_memref
from ...dialects.core import tensor as more
from ...dialects.linalg.generic import STRUCTURED, element_of, generic_of, is_structured
from ...ir import uses_of
from ..core.geometry import geometry_of
from .buffers import Buffers, Known, buffer_type, is_dense, known, ranked, times, view_type
from .building import INDEX, Values, ranked_shape
from .conversion import Conversion, rebuilt


class BufferizeConstant(Conversion):
    """Becomes a constant global, which equal constants share."""

    roots = (arith.ConstantOp,)
    names = ("arith.constant",)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        name = self.progress.program.constant(op.properties["value"], op)
        return buffers.build.insert(
            memref.GetGlobalOp(SymbolRefAttr(name), buffer_type(op.result_types[0]))
        )


class BufferizeEmpty(Conversion):
    """Allocates, unless the one user has found another buffer."""

    roots = (tensor.EmptyOp, bufferization.AllocTensorOp)

    def convert(
        self, op: tensor.EmptyOp | bufferization.AllocTensorOp, operands: Values, buffers: Buffers
    ) -> Values | None:
        if op in self.progress.plan.unneeded:
            return None
        if isinstance(op, bufferization.AllocTensorOp) and op.copy is not None:
            return [buffers.clone(op.copy)]
        return [buffers.allocate(buffer_type(op.tensor.type), op.dynamic_sizes)]


class BufferizeQuery(Conversion):
    """Asks the memref."""

    roots = (tensor.DimOp, more.RankOp, tensor.ExtractOp)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        if isinstance(op, more.RankOp):
            return [buffers.rank(operands[0])]
        if isinstance(op, tensor.DimOp):
            return [buffers.build.make(memref.DimOp, INDEX, *operands)]
        return [buffers.build.make(memref.LoadOp, element_of(operands[0]), *operands)]


class BufferizeInsert(Conversion):
    """Stores."""

    roots = (tensor.InsertOp,)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        buffers.build.insert(memref.StoreOp.create(operands=operands))
        return [operands[1]]


class BufferizeExtractSlice(Conversion):
    """Becomes a subview."""

    roots = (tensor.ExtractSliceOp,)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        return [buffers.subview(operands[0], slice_of(op), ranked_shape(op.result_types[0]))]


class BufferizeInsertSlice(Conversion):
    """Copies into a subview, unless the source was computed there."""

    roots = (tensor.InsertSliceOp,)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        source, dest = operands[:2]
        if op.results[0] not in self.progress.plan.tied:
            buffers.copy(source, buffers.subview(dest, slice_of(op), ranked_shape(source.type)))
        return [dest]


class BufferizeCast(Conversion):
    """Keeps the layout, of which nothing is known if the rank was not."""

    roots = (tensor.CastOp,)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        source, type_ = operands[0], buffer_type(op.result_types[0])
        if not isinstance(type_, MemRefType):
            return [buffers.cast(source, type_)]
        shape = type_.get_shape()
        if isinstance(source.type, UnrankedMemRefType):
            return [buffers.cast(source, view_type(type_, shape, [None] * len(shape), None))]
        return [buffers.reshaped(source, shape)]


def _groups(op: tensor.CollapseShapeOp | tensor.ExpandShapeOp) -> list[list[int]]:
    return [[each.value.data for each in group] for group in op.reassociation]


def _regrouped(
    op: Operation, kind: type[Operation], operands: Values, strides: Sequence[Known] | None
) -> Operation:
    source, shape = ranked(operands[0]), ranked_shape(op.result_types[0])
    type_: Attribute = MemRefType(source.element_type, shape, memory_space=source.memory_space)
    if strides is not None:
        type_ = view_type(source, shape, strides, geometry_of(source).offset)
    return kind.create(operands=operands, result_types=[type_], properties=op.properties)


class BufferizeCollapseShape(Conversion):
    """Collapses the memref, or a copy if the dimensions of a group may not be contiguous."""

    roots = (tensor.CollapseShapeOp,)

    def convert(self, op: tensor.CollapseShapeOp, operands: Values, buffers: Buffers) -> Values:
        source, strides = operands[0], None
        if not is_dense(source) and (strides := self._strides(op, ranked(source))) is None:
            source = buffers.clone(source)
        return buffers.build.insert(_regrouped(op, memref.CollapseShapeOp, [source], strides))

    def _strides(self, op: tensor.CollapseShapeOp, source: MemRefType) -> list[Known] | None:
        sizes, strides = known(source.get_shape()), geometry_of(source).strides
        collapsed: list[Known] = []
        for group in _groups(op):
            *outer, last = [axis for axis in group if sizes[axis] != 1] or group[:1]
            for axis, following in zip(outer, [*outer[1:], last], strict=False):
                span = times(sizes[following], strides[following])
                if span is None or span != strides[axis]:
                    return None
            collapsed.append(strides[last])
        return collapsed


class BufferizeExpandShape(Conversion):
    """Expands the memref."""

    roots = (tensor.ExpandShapeOp, more.ExpandScalarOp)

    def convert(self, op: tensor.ExpandShapeOp, operands: Values, buffers: Buffers) -> Values:
        strides = None if is_dense(operands[0]) else self._strides(op, ranked(operands[0]))
        return buffers.build.insert(_regrouped(op, memref.ExpandShapeOp, operands, strides))

    def _strides(self, op: tensor.ExpandShapeOp, source: MemRefType) -> list[Known]:
        sizes = known(ranked_shape(op.result.type))
        strides: list[Known] = [1] * len(sizes)
        for group, stride in zip(_groups(op), geometry_of(source).strides, strict=False):
            for axis in reversed(group):
                strides[axis], stride = stride, times(stride, sizes[axis])
        return strides


class BufferizeReshape(Conversion):
    """Reshapes the memref, or a copy if that may not be row-major."""

    roots = (tensor.ReshapeOp, more.ReshapeOp)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        dense = [each if is_dense(each) else buffers.clone(each) for each in operands]
        return [buffers.build.make(more_memref.ReshapeOp, buffer_type(op.result_types[0]), *dense)]


class BufferizeComputation(Conversion):
    """A structured `linalg` op, or one that moves vectors, takes memrefs as it took tensors."""

    names = (*STRUCTURED, *VECTOR_READS, *VECTOR_WRITES)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        if op.name in VECTOR_READS:
            return rebuilt(op, operands, op.result_types).results
        written = operands[len(generic_of(op).inputs) :] if is_structured(op) else operands
        rebuilt(op, operands)
        return [each for each in written if isinstance(each.type, MemRefType)][: len(op.results)]


class BufferizeToTensor(Conversion):
    """Is the memref itself if that is `restrict`, and otherwise a copy of it."""

    roots = (bufferization.ToTensorOp, more_bufferization.ToTensorOp)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        return operands if "restrict" in op.properties else [buffers.clone(operands[0])]


class BufferizeToBuffer(Conversion):
    """Lends the buffer. If the program frees the memref or passes it on, it comes to own it."""

    roots = (bufferization.ToBufferOp, more_bufferization.ToBufferOp)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        (source,), (type_,) = operands, op.result_types
        if not _escapes(op.results[0]):
            return [buffers.as_type(source, type_)]
        if isinstance(source.type, MemRefType) and not is_dense(source):
            source = buffers.clone(source)
        handover = memref.CastOp.create(operands=[source], result_types=[type_])
        self.progress.handovers[handover].append(0)
        return buffers.build.insert(handover)


def _may_free(op: Operation, position: int) -> bool:
    if isinstance(op, more_bufferization.DeallocOp):
        return position < len(op.conditions) and folded(op.conditions[position]) != 0
    return op.name in ("memref.dealloc", "memref.realloc")


def _escapes(buffer: SSAValue) -> bool:
    views = [buffer]
    for view in views:
        for user, position in uses_of(view):
            is_stored = user.name in ("memref.store", "affine.store") and position == 0
            is_carried = user.next_op is None or (user.regions and user.dialect_name() != "linalg")
            if is_stored or is_carried or _may_free(user, position):
                return True
            if user.name in ("bufferization.clone", "func.call"):
                continue  # In MLIR's convention, what a function returns is new.
            results = (each for each in user.results if isinstance(each.type, AnyMemRef))
            views += (each for each in results if each not in views)
    return False


class BufferizeMaterialize(Conversion):
    """Copies, unless the source was computed in the destination."""

    roots = (
        bufferization.MaterializeInDestinationOp,
        more_bufferization.MaterializeInDestinationOp,
    )

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        buffers.copy(*operands)
        return operands[1 : 1 + len(op.results)]


class DropDeallocTensor(Conversion):
    """Each buffer is freed after its last use anyway."""

    roots = (more_bufferization.DeallocTensorOp,)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        return []


PATTERNS = (
    BufferizeConstant,
    BufferizeEmpty,
    BufferizeQuery,
    BufferizeInsert,
    BufferizeExtractSlice,
    BufferizeInsertSlice,
    BufferizeCast,
    BufferizeCollapseShape,
    BufferizeExpandShape,
    BufferizeReshape,
    BufferizeComputation,
    BufferizeToTensor,
    BufferizeToBuffer,
    BufferizeMaterialize,
    DropDeallocTensor,
)
