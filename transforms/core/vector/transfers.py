"""`vector.transfer_read` and `vector.transfer_write`.

Memory is visited in the order of the `memref`'s dimensions, which is also that of a mask. One
shuffle then does the transposing and broadcasting that the permutation map asks for.
"""

from collections.abc import Sequence
from itertools import product
from math import prod

from xdsl.dialects import llvm, vector
from xdsl.dialects.builtin import VectorType
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineDimExpr

from ....diagnostics import Error
from ....dialects.core.vector.checks import element_of, shape_of
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector
from .. import extents
from ..elements import load_element, store_element
from ..lowering import Lowering, Values
from ..memory import frame_slot
from ..rearranging import joined, split, spread, transposed
from .accesses import buffer_of
from .maskable import LowerMaskable, both, common_mask
from .windows import Axis, Window


class _Transfer:
    def __init__(
        self,
        lowering: Lowering,
        op: vector.TransferReadOp | vector.TransferWriteOp,
        lanes: SSAValue,
        outer_mask: SSAValue | None,
    ) -> None:
        self.lowering, self.buffer = lowering, buffer_of(lowering, op.source)
        self.element = element_of(op.source)
        subscripts = op.permutation_map.data.results
        self.shape, inner = shape_of(lanes)[: len(subscripts)], shape_of(lanes)[len(subscripts) :]
        """Without the dimensions of an element that is itself a vector."""
        self.element_lanes = prod(inner)
        lane = element_of(lanes)
        if self.element != (VectorType(lane, inner) if is_vector(self.element) else lane):
            raise Error(f"a transfer between {op.source.type} and {lanes.type} is not supported")
        along = {
            each.position: dimension
            for dimension, each in enumerate(subscripts)
            if isinstance(each, AffineDimExpr)
        }
        self.order = [along[each] for each in sorted(along)]
        """The vector's dimensions as the `memref` has them, without those that are broadcast."""
        indices = lowering.all(op.indices)
        self.start = self.buffer.address(lowering.emit, indices)
        self.axes = [
            self._axis(
                each, self.shape[dimension], indices[each], bool(op.in_bounds.data[dimension])
            )
            for each, dimension in sorted(along.items())
        ]
        self.mask = common_mask(lowering, [each.size for each in self.axes], op.mask, outer_mask)
        if self.mask is not None and is_vector(self.element):
            raise Error(f"a transfer on {op.source.type} cannot have a mask")

    def _axis(self, dimension: int, size: int, index: SSAValue, is_in_bounds: bool) -> Axis:
        extent, stride = self.buffer.sizes[dimension], self.buffer.strides[dimension]
        if isinstance(extent, int) and (known := build.integer_value(index)) is not None:
            is_in_bounds = is_in_bounds or known + size <= extent
        if is_in_bounds:
            return Axis(size, stride)
        lowering = self.lowering
        return Axis(size, stride, lowering.emit.binary(llvm.SubOp, lowering.index(extent), index))

    def window(self) -> Window:
        return Window.of(self.lowering, self.start, self.buffer.element, self.axes)

    def element_addresses(self, padding: SSAValue | None = None) -> list[SSAValue]:
        """In a `memref` of vectors. One that is out of bounds is a slot that holds `padding`."""
        emit, storage = self.lowering.emit, self.buffer.element
        spare = self.start
        if any(each.room for each in self.axes):
            spare = frame_slot(self.lowering, storage)
            if padding is not None:
                store_element(emit, padding, spare, self.element)

        def address_of(steps: Sequence[int]) -> SSAValue:
            offset = extents.dot(emit, steps, [each.stride for each in self.axes])
            address = emit(build.gep(self.start, storage, [self.lowering.index(offset)], False))
            is_inside = None
            for step, axis in zip(steps, self.axes, strict=True):
                if axis.room is not None:
                    is_inside = both(emit, is_inside, emit.compare("sgt", axis.room, step))
            return address if is_inside is None else emit.select(is_inside, address, spare)

        return [*map(address_of, product(*(range(each.size) for each in self.axes)))]

    def from_memory_order(self, lanes: SSAValue) -> SSAValue:
        order, shape = [*self.order, len(self.shape)], [*self.shape, self.element_lanes]
        return spread(self.lowering.emit, lanes, order, shape)

    def to_memory_order(self, lanes: SSAValue) -> SSAValue:
        order, shape = [*self.order, len(self.shape)], [*self.shape, self.element_lanes]
        return transposed(self.lowering.emit, lanes, shape, order)


class LowerTransferRead(LowerMaskable):
    """Plain loads if all is in bounds and unmasked, and masked ones otherwise; then a shuffle."""

    roots = (vector.TransferReadOp,)

    def lower_masked(
        self, op: vector.TransferReadOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, padding = lowering.emit, lowering[op.padding]
        transfer = _Transfer(lowering, op, op.result, mask)
        if is_vector(transfer.element):
            addresses = transfer.element_addresses(padding)
            lanes = joined(emit, [load_element(emit, each, transfer.element) for each in addresses])
        else:
            others = emit.splat(padding, prod(each.size for each in transfer.axes))
            lanes = transfer.window().read(transfer.mask, others)
        return [transfer.from_memory_order(lanes)]

    def mask_of_result(
        self, op: vector.TransferReadOp, lowering: Lowering, mask: SSAValue
    ) -> SSAValue:
        return _Transfer(lowering, op, op.result, mask).from_memory_order(lowering[mask])


class LowerTransferWrite(LowerMaskable):
    """A shuffle; then plain stores if all is in bounds and unmasked, and masked ones otherwise."""

    roots = (vector.TransferWriteOp,)

    def lower_masked(
        self, op: vector.TransferWriteOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, transfer = lowering.emit, _Transfer(lowering, op, op.vector, mask)
        lanes = transfer.to_memory_order(lowering[op.vector])
        if is_vector(transfer.element):
            addresses = transfer.element_addresses()
            elements = split(emit, lanes, transfer.element_lanes)
            for address, element in zip(addresses, elements, strict=True):
                store_element(emit, element, address, transfer.element)
        else:
            transfer.window().write(lanes, transfer.mask)
        return ()


PATTERNS = (LowerTransferRead, LowerTransferWrite)
