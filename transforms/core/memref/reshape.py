"""`memref.reshape`, whose sizes are in memory."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import SSAValue

from ....dialects.core.memref import ReshapeOp
from ....dialects.ext import build
from .. import memory
from ..buffers import Buffer, word_address
from ..casts import ranked_type
from ..control import loop_nest
from ..extents import Extent, strides_for
from ..geometry import geometry_of
from ..lowering import Lowering, LowerOp, Values
from ..unranked import Unranked, pointers_of


class LowerReshape(LowerOp):
    """A row-major view at the aligned pointer."""

    roots = (ReshapeOp,)

    def lower(self, op: ReshapeOp, lowering: Lowering) -> Values:
        emit, (allocated, aligned) = lowering.emit, pointers_of(lowering, op.source)

        def size_at(dimension: Extent) -> SSAValue:
            return emit.resize(memory.load(lowering, op.shape, [dimension]), i64)

        if isinstance(op.result.type, MemRefType):
            type_ = ranked_type(op.result)
            stated = enumerate(geometry_of(type_).sizes)
            sizes = [size_at(at) if size is None else size for at, size in stated]
            view = Buffer(type_, allocated, aligned, 0, sizes, strides_for(emit, sizes))
            return [lowering.memref(view)]

        def fill(at: Values, stride: Values) -> Values:
            dimension = emit.binary(llvm.SubOp, last, at[0])
            emit.insert(
                build.store(size := size_at(dimension), array.size_address(emit, dimension))
            )
            emit.insert(build.store(stride[0], array.stride_address(emit, dimension)))
            return [emit.binary(llvm.MulOp, stride[0], size)]

        zero, one = lowering.index(0), lowering.index(1)
        array = Unranked.on_stack(emit, lowering.index(lowering.buffer(op.shape).sizes[0]))
        for place, word in enumerate((allocated, aligned, zero)):
            emit.insert(build.store(word, word_address(emit, array.descriptor, place)))
        last = emit.binary(llvm.SubOp, array.rank, one)
        loop_nest(lowering, [(zero, array.rank, one)], [one], fill)
        return [array.struct(emit)]


PATTERNS = (LowerReshape,)
