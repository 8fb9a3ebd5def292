"""The ops that ask for a `memref`'s rank, sizes, strides and address."""

from xdsl.dialects import llvm, memref
from xdsl.dialects.builtin import MemRefType, i64

from ....dialects.core import memref as ours
from ....dialects.ext import build
from ..buffers import Buffer
from ..casts import known_integer, ranked_type
from ..lowering import Lowering, LowerOp, Values
from ..unranked import Unranked, pointers_of


class LowerDim(LowerOp):
    """Picks among the sizes."""

    roots = (memref.DimOp,)

    def lower(self, op: memref.DimOp, lowering: Lowering) -> Values:
        emit, asked = lowering.emit, lowering[op.index]
        if not isinstance(op.source.type, MemRefType):
            address = Unranked.of(emit, lowering[op.source]).size_address(emit, asked)
            return [emit(build.load(address, i64))]
        sizes = lowering.buffer(op.source).sizes
        if (known := known_integer(op.index)) is not None and 0 <= known < len(sizes):
            return [lowering.index(sizes[known])]
        size = lowering.index(0)
        for dimension, extent in enumerate(sizes):
            size = emit.select(emit.compare("eq", asked, dimension), lowering.index(extent), size)
        return [size]


class LowerRank(LowerOp):
    """A constant, unless the `memref` is unranked."""

    roots = (memref.RankOp, ours.RankOp)

    def lower(self, op: memref.RankOp, lowering: Lowering) -> Values:
        if isinstance(op.source.type, MemRefType):
            return [lowering.index(ranked_type(op.source).get_num_dims())]
        return [lowering.emit(build.extract(lowering[op.source], [0]))]


class LowerMetadata(LowerOp):
    """A `memref` at the aligned pointer, the offset, the sizes and the strides."""

    roots = (memref.ExtractStridedMetaDataOp,)

    def lower(self, op: memref.ExtractStridedMetaDataOp, lowering: Lowering) -> Values:
        allocated, aligned, *numbers = lowering.buffer(op.source).words(lowering.emit)
        base = Buffer(ranked_type(op.base_buffer), allocated, aligned, 0, (), ())
        return [lowering.memref(base), *numbers]


class LowerPointerAsIndex(LowerOp):
    """The bits of the aligned pointer."""

    roots = (memref.ExtractAlignedPointerAsIndexOp, ours.ExtractAlignedPointerAsIndexOp)

    def lower(self, op: memref.ExtractAlignedPointerAsIndexOp, lowering: Lowering) -> Values:
        _, aligned = pointers_of(lowering, op.source)
        return [lowering.emit(build.unary(llvm.PtrToIntOp, aligned, i64))]


PATTERNS = (LowerDim, LowerRank, LowerMetadata, LowerPointerAsIndex)
