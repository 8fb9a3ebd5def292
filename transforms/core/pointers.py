"""xDSL's `ptr_xdsl` dialect. The pointer of a `memref` is the address of its first element."""

from xdsl.dialects import ptr
from xdsl.dialects.builtin import i8, i64

from ...dialects import ext
from ...dialects.ext import atomics, build, layout
from ...dialects.ext.lanes import is_vector, lane_type
from ...ir import create
from .buffers import Buffer
from .casts import ranked_type
from .elements import load_element, storage_type, store_element
from .geometry import geometry_of
from .lowering import Lowering, LowerOp, Unit, Values
from .types import lower_type

_STRONGEST = atomics.Ordering.SEQ_CST
"""The dialect says that an access is atomic, and not in which order."""


class LowerPointerAdd(LowerOp):
    """Adds a signed number of bytes."""

    roots = (ptr.PtrAddOp,)

    def lower(self, op: ptr.PtrAddOp, lowering: Lowering) -> Values:
        offset = lowering.emit.resize(lowering[op.offset], i64, signed=True)
        return [lowering.emit(build.gep(lowering[op.addr], i8, [offset], inbounds=False))]


class LowerTypeOffset(LowerOp):
    """The distance between neighbours in a `memref` of the type."""

    roots = (ptr.TypeOffsetOp,)

    def lower(self, op: ptr.TypeOffsetOp, lowering: Lowering) -> Values:
        size = layout.size_of(storage_type(op.elem_type))
        return [lowering.emit.constant(size, lower_type(op.offset.type))]


def _alignment(op: ptr.LoadOp | ptr.StoreOp) -> int | None:
    """A vector may start at any element of an array."""
    accessed = lower_type((op.res if isinstance(op, ptr.LoadOp) else op.value).type)
    return layout.alignment_of(lane_type(accessed)) if is_vector(accessed) else None


class LowerPointerLoad(LowerOp):
    """A load, which may be atomic or volatile."""

    roots = (ptr.LoadOp,)

    def lower(self, op: ptr.LoadOp, lowering: Lowering) -> Values:
        emit, address, type_ = lowering.emit, lowering[op.addr], lower_type(op.res.type)
        if op.ordering is not None:
            return [emit(atomics.AtomicLoadOp(address, type_, _STRONGEST))]
        if op.volatile is not None:
            return [emit(create(ext.VolatileLoadOp, [address], [type_]))]
        return [load_element(emit, address, op.res.type, _alignment(op))]


class LowerPointerStore(LowerOp):
    """A store, which may be atomic or volatile."""

    roots = (ptr.StoreOp,)

    def lower(self, op: ptr.StoreOp, lowering: Lowering) -> Values:
        emit, address, value = lowering.emit, lowering[op.addr], lowering[op.value]
        if op.ordering is not None:
            emit.insert(atomics.AtomicStoreOp(address, value, _STRONGEST))
        elif op.volatile is not None:
            emit.insert(create(ext.VolatileStoreOp, [value, address]))
        else:
            store_element(emit, value, address, op.value.type, _alignment(op))
        return ()


class LowerToPointer(LowerOp):
    """The address of the first element."""

    roots = (ptr.ToPtrOp,)

    def lower(self, op: ptr.ToPtrOp, lowering: Lowering) -> Values:
        return [lowering.buffer(op.source).start]


class LowerFromPointer(LowerOp):
    """The type must state the sizes and the strides, unless only the pointer is asked for again."""

    roots = (ptr.FromPtrOp,)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.only_pointers = {
            op
            for op in unit.ops
            if isinstance(op, ptr.FromPtrOp)
            and all(isinstance(use.operation, ptr.ToPtrOp) for use in op.res.uses)
        }

    def lower(self, op: ptr.FromPtrOp, lowering: Lowering) -> Values:
        type_, start = ranked_type(op.res), lowering[op.source]
        if op not in self.only_pointers:
            return [lowering.memref(Buffer.at(lowering.emit, type_, start))]
        unread = [0] * len(geometry_of(type_).sizes)
        return [lowering.memref(Buffer(type_, start, start, 0, unread, unread))]


PATTERNS = (
    LowerPointerAdd,
    LowerTypeOffset,
    LowerPointerLoad,
    LowerPointerStore,
    LowerToPointer,
    LowerFromPointer,
)
