"""Loads and stores of every kind but transfers."""

from math import prod
from typing import Any

from xdsl.dialects import vector
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, SSAValue

from ....diagnostics import Error
from ....dialects import ext
from ....dialects.core.vector import accesses
from ....dialects.core.vector.checks import element_of, shape_of
from ....dialects.ext import layout
from ....dialects.ext.lanes import is_vector
from .. import memory
from ..buffers import Buffer
from ..casts import ranked_type
from ..elements import storage_type
from ..geometry import geometry_of
from ..lowering import Lowering, LowerOp, Values
from ..rearranging import joined, split
from .maskable import LowerMaskable, common_mask
from .staging import addressable, with_lane_type
from .windows import Axis, Window, strided


def buffer_of(lowering: Lowering, array: SSAValue) -> Buffer:
    if not isinstance(array.type, MemRefType):
        raise Error(f"an access to a {array.type} is not supported before it is bufferized")
    return lowering.buffer(array)


def _window(lowering: Lowering, op: Any, lanes: SSAValue) -> Window:
    """The vector lies along the last dimensions. Its rows may run on past their ends."""
    buffer, shape = buffer_of(lowering, op.base), shape_of(lanes)
    strides = buffer.strides or [1]
    if len(shape) > len(strides):
        raise Error(f"{lanes.type} has more dimensions than {op.base.type}")
    axes = [*map(Axis, shape, strides[len(strides) - len(shape) :])]
    start = buffer.address(lowering.emit, lowering.all(op.indices))
    return Window.of(lowering, start, buffer.element, axes, memory.stated_alignment(op))


class LowerVectorLoad(LowerOp):
    """A load for each row, or of one element of a `memref` of vectors."""

    roots = (vector.LoadOp, accesses.LoadOp)

    def lower(self, op: vector.LoadOp | accesses.LoadOp, lowering: Lowering) -> Values:
        if is_vector(element_of(op.base)):
            return [memory.load(lowering, op.base, lowering.all(op.indices))]
        return [_window(lowering, op, op.result).read()]


class LowerVectorStore(LowerOp):
    """A store for each row, or of one element of a `memref` of vectors."""

    roots = (vector.StoreOp, accesses.StoreOp)

    def lower(self, op: vector.StoreOp | accesses.StoreOp, lowering: Lowering) -> Values:
        if is_vector(element_of(op.base)):
            return memory.store(lowering, lowering[op.vector], op.base, lowering.all(op.indices))
        _window(lowering, op, op.vector).write(lowering[op.vector])
        return ()


class LowerMaskedLoad(LowerOp):
    """A masked load for each row, or a plain one if all lanes turn out to be set."""

    roots = (vector.MaskedLoadOp, accesses.MaskedLoadOp)

    def lower(self, op: vector.MaskedLoadOp | accesses.MaskedLoadOp, lowering: Lowering) -> Values:
        if op.pass_thru.type != op.result.type:
            raise Error(f"the pass-through value must be a {op.result.type}")
        mask = common_mask(lowering, shape_of(op.result), op.mask)
        return [_window(lowering, op, op.result).read(mask, lowering[op.pass_thru])]


class LowerMaskedStore(LowerOp):
    """A masked store for each row, or a plain one if all lanes turn out to be set."""

    roots = (vector.MaskedStoreOp, accesses.MaskedStoreOp)

    def lower(
        self, op: vector.MaskedStoreOp | accesses.MaskedStoreOp, lowering: Lowering
    ) -> Values:
        mask = common_mask(lowering, shape_of(op.value_to_store), op.mask)
        _window(lowering, op, op.value_to_store).write(lowering[op.value_to_store], mask)
        return ()


class LowerPackedAccess(LowerOp):
    """An expanding load or a compressing store for each row."""

    roots = (accesses.ExpandLoadOp, accesses.CompressStoreOp)

    def lower(
        self, op: accesses.ExpandLoadOp | accesses.CompressStoreOp, lowering: Lowering
    ) -> Values:
        emit, data = lowering.emit, op.operands[-1]
        window, (*_, length) = _window(lowering, op, data), shape_of(data) or (1,)
        if length == 1:  # The window's rows run along another dimension, and nothing is packed.
            if op.results:
                return [window.read(lowering[op.mask], lowering[data])]
            window.write(lowering[data], lowering[op.mask])
            return ()
        if window.row.stride != 1:
            raise Error(f"'{op.name}' needs the last stride of {op.base.type} to be 1")
        kind = ext.ExpandLoadOp if op.results else ext.CompressStoreOp
        stored = with_lane_type(emit, lowering[data], addressable(window.element))
        masks, rows = split(emit, lowering[op.mask], length), split(emit, stored, length)
        loaded: list[SSAValue] = []
        for address, mask, row in zip(window.row_addresses(), masks, rows, strict=True):
            loaded += emit.insert(kind(address, mask, row, window.alignment)).results
        return [with_lane_type(emit, joined(emit, loaded), window.element)] if loaded else ()


class LowerScatteredAccess(LowerMaskable):
    """One gather or scatter, whose indices count along the last dimension."""

    roots = (accesses.GatherOp, accesses.ScatterOp)

    def lower_masked(
        self, op: accesses.GatherOp | accesses.ScatterOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, buffer = lowering.emit, buffer_of(lowering, op.base)
        element, (*_, stride) = buffer.element, buffer.strides or [1]
        start = buffer.address(emit, lowering.all(op.indices))
        offsets, scale = strided(emit, lowering[op.offsets], stride, element)
        mask = common_mask(lowering, shape_of(op.mask), op.mask, mask)
        assert mask is not None
        data = with_lane_type(emit, lowering[op.operands[-1]], addressable(element))
        kind = ext.GatherOp if op.results else ext.ScatterOp
        access = emit.insert(kind(start, offsets, scale, mask, data, memory.stated_alignment(op)))
        return [with_lane_type(emit, each, element) for each in access.results]

    def mask_of_result(self, op: accesses.GatherOp, lowering: Lowering, mask: SSAValue) -> SSAValue:
        return lowering[mask]


class LowerTypeCast(LowerOp):
    """The same memory, with more or fewer of its dimensions in vectors."""

    roots = (accesses.TypeCastOp,)

    def lower(self, op: accesses.TypeCastOp, lowering: Lowering) -> Values:
        source, type_ = lowering.buffer(op.memref), ranked_type(op.result)
        geometry = geometry_of(type_)
        for each in (source.geometry, geometry):
            if None in each.numbers or each.offset or not each.is_row_major:
                raise Error(f"'{op.name}' needs static shapes and the identity layout")
        if _row_pitch(type_) != _row_pitch(source.type):
            raise Error(
                f"{source.type} and {type_} do not lie alike in memory: "
                "the rows of a vector are padded to a power of two"
            )
        return [lowering.memref(Buffer.of_parts(type_, [source.allocated, source.start]))]


def _row_pitch(type_: MemRefType[Attribute]) -> int | None:
    """The bytes from one row of scalars to the next, if there is a next."""
    array = layout.array_type(type_.get_shape(), storage_type(type_.element_type))
    shape, row = layout.array_shape(array)
    if not is_vector(row):
        shape, row = shape[:-1], layout.array_type(shape[-1:], row)
    return layout.size_of(row) if prod(shape) > 1 else None


PATTERNS = (
    LowerVectorLoad,
    LowerVectorStore,
    LowerMaskedLoad,
    LowerMaskedStore,
    LowerPackedAccess,
    LowerScatteredAccess,
    LowerTypeCast,
)
