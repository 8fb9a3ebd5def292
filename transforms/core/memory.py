"""What the lowering of any dialect does with `memref`s. Indices are lowered; `memref`s are not."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import IntegerAttr, MemRefType, UnrealizedConversionCastOp, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.ext import build
from ...rewriting import Rewriter
from ..ext.emitter import PatternEmitter
from .buffers import Buffer
from .casts import keeps_only_address, ranked_type
from .elements import load_element, store_element
from .extents import Extent
from .lowering import Lowering, LowerOp, Values, function_around


def stated_alignment(op: Operation) -> int | None:
    found = op.get_attr_or_prop("alignment")
    return found.value.data or None if isinstance(found, IntegerAttr) else None


def element_address(lowering: Lowering, array: SSAValue, indices: Sequence[Extent]) -> SSAValue:
    return lowering.buffer(array).address(lowering.emit, indices)


def load(
    lowering: Lowering, array: SSAValue, indices: Sequence[Extent], alignment: int | None = None
) -> SSAValue:
    address = element_address(lowering, array, indices)
    return load_element(lowering.emit, address, ranked_type(array).element_type, alignment)


def store(
    lowering: Lowering,
    value: SSAValue,
    array: SSAValue,
    indices: Sequence[Extent],
    alignment: int | None = None,
) -> Values:
    address = element_address(lowering, array, indices)
    store_element(lowering.emit, value, address, ranked_type(array).element_type, alignment)
    return ()


def frame_slot(lowering: Lowering, type_: Attribute, alignment: int | None = None) -> SSAValue:
    """Memory in the function's frame, which is the same each time that the op runs."""
    emit, function = lowering.emit, function_around(lowering.op)
    assert function is not None
    if emit.block is not (entry := function.regions[0].blocks[0]):
        emit = PatternEmitter(entry, before=entry.first_op, location=lowering.op.location)
    return emit(build.alloca(type_, emit.constant(1, i64), alignment))


class LowerAddressCast(LowerOp):
    """A cast between `memref`s and bare pointers keeps the address of the first element."""

    roots = (UnrealizedConversionCastOp,)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if keeps_only_address(op):
            super().rewrite(op, rewriter)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (source,), (result,) = op.operands, op.results
        if source.type == result.type:
            return [source]
        if not isinstance(source.type, MemRefType):
            return [
                lowering.memref(Buffer.at(lowering.emit, ranked_type(result), lowering[source]))
            ]
        old = lowering.buffer(source)
        if not isinstance(result.type, MemRefType):
            return [old.start]
        new = Buffer.at(lowering.emit, ranked_type(result), old.start)
        return [lowering.memref(replace(new, allocated=old.allocated))]


PATTERNS = (LowerAddressCast,)
