"""`memref.copy`, and DMA."""

from typing import cast

from xdsl.dialects import llvm, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefType,
    StridedLayoutAttr,
    UnrankedMemRefType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.core import dma
from ....dialects.core import memref as ours
from ....dialects.ext import build, layout
from ..buffers import ALIGNED, OFFSET, Buffer, advance, load_word
from ..control import loop_nest
from ..elements import load_element, storage_type, store_element
from ..extents import multiply, product
from ..lowering import Lowering, LowerOp, Values
from ..transfers import copy_at_once
from ..unranked import Unranked


def copy(lowering: Lowering, source: Buffer, destination: Buffer) -> None:
    """As many elements as `source` has."""
    emit = lowering.emit
    if source.geometry.is_row_major and destination.geometry.is_row_major:
        size = product(emit, [layout.size_of(source.element), *source.sizes])
        if not isinstance(size, int):
            lowering.call("memcpy", [destination.start, source.start, size], build.PTR)
        elif size:
            alignment = layout.alignment_of(source.element)
            emit.insert(ext.MemCpyOp(destination.start, source.start, size, alignment))
        return

    def iteration(at: Values, _: Values) -> Values:
        element = source.type.element_type
        return _move(emit, element, source.address(emit, at), destination.address(emit, at))

    zero, one = lowering.index(0), lowering.index(1)
    loop_nest(lowering, [(zero, lowering.index(n), one) for n in source.sizes], (), iteration)


def _move(emit: build.Emitter, element: Attribute, source: SSAValue, target: SSAValue) -> Values:
    store_element(emit, load_element(emit, source, element), target, element)
    return ()


def _with_rank(lowering: Lowering, array: SSAValue, like: MemRefType[Attribute]) -> Buffer:
    if isinstance(array.type, MemRefType):
        return lowering.buffer(array)
    rank = like.get_num_dims()
    any_layout = StridedLayoutAttr([None] * rank, None)
    type_ = MemRefType(like.element_type, [DYNAMIC_INDEX] * rank, any_layout)
    return Buffer.read(lowering.emit, type_, Unranked.of(lowering.emit, lowering[array]).descriptor)


def _copy_unranked(
    lowering: Lowering, element: Attribute, source: Unranked, destination: Unranked
) -> None:
    """One loop over all elements, which takes each one's number apart into its indices."""
    emit, sides, stored = lowering.emit, (source, destination), storage_type(element)
    zero, one = lowering.index(0), lowering.index(1)
    dimensions = [(zero, source.rank, one)]

    def word(address: SSAValue) -> SSAValue:
        return emit(build.load(address, i64))

    def count(at: Values, so_far: Values) -> Values:
        return [emit.binary(llvm.MulOp, so_far[0], word(source.size_address(emit, at[0])))]

    def take_index(at: Values, carried: Values) -> Values:
        number, *addresses = carried
        size = word(source.size_address(emit, at[0]))
        index = emit.binary(llvm.URemOp, number, size)
        steps = [multiply(emit, index, word(each.stride_address(emit, at[0]))) for each in sides]
        moved = [advance(emit, a, stored, n) for a, n in zip(addresses, steps, strict=True)]
        return [emit.binary(llvm.UDivOp, number, size), *moved]

    def iteration(at: Values, _: Values) -> Values:
        found = loop_nest(lowering, dimensions, [*at, *starts], take_index)
        return _move(emit, element, found[1], found[2])

    def start_of(descriptor: SSAValue) -> SSAValue:
        aligned, offset = (load_word(emit, descriptor, at) for at in (ALIGNED, OFFSET))
        return advance(emit, aligned, stored, offset)

    starts = [start_of(each.descriptor) for each in sides]
    (total,) = loop_nest(lowering, dimensions, [one], count)
    loop_nest(lowering, [(zero, total, one)], (), iteration)


class LowerMemrefCopy(LowerOp):
    """One `memcpy` if both sides are contiguous, and otherwise a nest of loops."""

    roots = (memref.CopyOp, ours.CopyOp)

    def lower(self, op: memref.CopyOp, lowering: Lowering) -> Values:
        sides = op.operands
        if ranked := [each.type for each in sides if isinstance(each.type, MemRefType)]:
            copy(lowering, *(_with_rank(lowering, each, ranked[0]) for each in sides))
        else:
            arrays = [Unranked.of(lowering.emit, lowering[each]) for each in sides]
            type_ = cast("UnrankedMemRefType[Attribute]", op.source.type)
            _copy_unranked(lowering, type_.element_type, *arrays)
        return ()


class LowerDmaStart(LowerOp):
    """A copy, done at once."""

    roots = (memref.DmaStartOp, dma.StartOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return copy_at_once(op, lowering, lambda side: lowering.all(side.operands))


class DropDmaWait(LowerOp):
    """The transfer is over already."""

    roots = (memref.DmaWaitOp, dma.WaitOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return ()


PATTERNS = (LowerMemrefCopy, LowerDmaStart, DropDmaWait)
