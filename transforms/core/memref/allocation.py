"""Memory on the heap, on the stack and in globals. Ours is always allocated where it is aligned."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm, memref
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    MemRefType,
    StridedLayoutAttr,
    StringAttr,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....diagnostics import Error
from ....diagnostics.ir import placed_at
from ....dialects import ext
from ....dialects.core import memref as ours
from ....dialects.ext import Intrinsic, build, layout
from ....dialects.ext.initializers import dense_image
from ....rewriting import Rewriter
from ..addresses import can_share_slot
from ..buffers import ALLOCATED, Buffer, advance, load_word
from ..casts import ranked_type
from ..elements import storage_type
from ..extents import Extent, add, as_value, filled, multiply, product, strides_for
from ..geometry import geometry_of
from ..lowering import Lowering, LowerOp, Unit, UnitPattern, Values
from ..memory import frame_slot, stated_alignment
from ..types import lower_type
from ..unranked import Unranked
from .copying import copy

_MALLOC_ALIGNMENT = 16


@dataclass(frozen=True)
class Request:
    """A `memref` that has no memory yet."""

    type: MemRefType[Attribute]
    offset: Extent
    sizes: Sequence[Extent]
    strides: Sequence[Extent]

    @staticmethod
    def of(
        emit: build.Emitter,
        type_: MemRefType[Attribute],
        dynamic_sizes: Sequence[Extent],
        symbols: Values = (),
    ) -> "Request":
        """The symbols of a strided layout are its dynamic offset, and then its dynamic strides."""
        geometry = geometry_of(type_)
        sizes = filled(geometry.sizes, dynamic_sizes)
        if geometry.is_row_major and geometry.offset is not None:
            return Request(type_, geometry.offset, sizes, strides_for(emit, sizes))
        if symbols and not isinstance(type_.layout, StridedLayoutAttr):
            raise Error(f"allocating {type_}, whose map has symbols, is not supported")
        offset, *strides = filled((geometry.offset, *geometry.strides), symbols)
        return Request(type_, offset, sizes, strides)

    @property
    def element(self) -> Attribute:
        return storage_type(self.type.element_type)

    def count(self, emit: build.Emitter) -> Extent:
        """How many elements it takes, from the address at which the offset starts to count."""
        if any(isinstance(each, int) and each < 0 for each in (self.offset, *self.strides)):
            raise Error(
                f"allocating {self.type}, with a negative stride or offset, is not supported"
            )
        if geometry_of(self.type).is_row_major:
            return add(emit, self.offset, product(emit, self.sizes))
        count = add(emit, self.offset, 1)
        for size, stride in zip(self.sizes, self.strides, strict=True):
            count = add(emit, count, multiply(emit, add(emit, size, -1), stride))
        if isinstance(count, int):
            return max(count, 0)
        return emit.intrinsic(Intrinsic.SMAX, count, as_value(emit, 0))

    def at(self, emit: build.Emitter, base: SSAValue) -> Buffer:
        start = advance(emit, base, self.element, self.offset)
        return Buffer(self.type, base, start, self.offset, self.sizes, self.strides)

    def on_heap(self, lowering: Lowering, alignment: int | None = None) -> Buffer:
        emit = lowering.emit
        size = multiply(emit, self.count(emit), layout.size_of(self.element))
        alignment = max(alignment or 1, layout.alignment_of(self.element))
        if alignment <= _MALLOC_ALIGNMENT:
            return self.at(emit, *lowering.call("malloc", [lowering.index(size)], build.PTR))
        size = add(emit, size, alignment - 1)
        if isinstance(size, int):
            size &= -alignment
        else:
            size = emit.binary(llvm.AndOp, size, -alignment)
        arguments = [lowering.index(alignment), lowering.index(size)]
        return self.at(emit, *lowering.call("aligned_alloc", arguments, build.PTR))


def _request(op: memref.AllocOp | memref.AllocaOp, lowering: Lowering) -> Request:
    operands = map(lowering.all, (op.dynamic_sizes, op.symbol_operands))
    return Request.of(lowering.emit, ranked_type(op.memref), *operands)


def _array(type_: MemRefType[Attribute]) -> Attribute | None:
    """The C array that it is, if it is one."""
    geometry = geometry_of(type_)
    if not (geometry.is_static and geometry.is_row_major and geometry.offset == 0):
        return None
    return layout.array_type(type_.get_shape(), storage_type(type_.element_type))


class LowerAlloc(LowerOp):
    """Calls `malloc`, or `aligned_alloc` if that does not align enough."""

    roots = (memref.AllocOp,)

    def lower(self, op: memref.AllocOp, lowering: Lowering) -> Values:
        return [lowering.memref(_request(op, lowering).on_heap(lowering, stated_alignment(op)))]


class LowerDealloc(LowerOp):
    """Calls `free` on the allocated pointer."""

    roots = (memref.DeallocOp,)

    def lower(self, op: memref.DeallocOp, lowering: Lowering) -> Values:
        if isinstance(op.memref.type, MemRefType):
            return lowering.call("free", [lowering.buffer(op.memref).allocated])
        array = Unranked.of(lowering.emit, lowering[op.memref])
        return lowering.call("free", [load_word(lowering.emit, array.descriptor, ALLOCATED)])


class LowerRealloc(LowerOp):
    """Keeps the memory unless the row grows. Then it allocates, copies and frees."""

    roots = (ours.ReallocOp,)

    def lower(self, op: ours.ReallocOp, lowering: Lowering) -> Values:
        emit, old = lowering.emit, lowering.buffer(op.source)
        request = Request.of(emit, ranked_type(op.result), lowering.all(op.operands[1:]))
        grows = emit.compare("ult", lowering.index(old.sizes[0]), lowering.index(request.sizes[0]))
        move, done = Block(), Block(arg_types=[build.PTR, build.PTR])
        emit.insert(build.cond_br(grows, move, done, (), [old.allocated, old.start]))
        lowering.enter(move)
        copy(lowering, old, new := request.on_heap(lowering, stated_alignment(op)))
        lowering.call("free", [old.allocated])
        lowering.jump(done, [new.allocated, new.start])
        allocated, start = lowering.enter(done)
        return [lowering.memref(Buffer(request.type, allocated, start, 0, request.sizes, [1]))]


class LowerAlloca(LowerOp):
    """Unless iterations can tell them apart, or its size varies, they share one slot."""

    roots = (memref.AllocaOp,)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        slots = (op for op in unit.ops if isinstance(op, memref.AllocaOp))
        self.sharing = {op for op in slots if can_share_slot(op, unit.symbols)}

    def lower(self, op: memref.AllocaOp, lowering: Lowering) -> Values:
        emit, request = lowering.emit, _request(op, lowering)
        count = request.count(emit)
        alignment = max(stated_alignment(op) or 1, layout.alignment_of(request.element))
        if not isinstance(count, int):
            base = emit(build.alloca(request.element, count, alignment))
            return [lowering.memref(request.at(emit, base))]
        type_ = _array(request.type) or llvm.LLVMArrayType(count, request.element)
        if op in self.sharing:
            base = frame_slot(lowering, type_, alignment)
        else:
            base = emit(build.alloca(type_, lowering.index(1), alignment))
        return [lowering.memref(request.at(emit, base))]


class LowerAllocaScope(LowerOp):
    """Saves the stack pointer before the region, and restores it after."""

    roots = (memref.AllocaScopeOp,)

    def lower(self, op: memref.AllocaScopeOp, lowering: Lowering) -> Values:
        saved = lowering.emit(llvm.StackSaveOp.create(result_types=[build.PTR]))
        results = lowering.inline(op.scope.block)
        lowering.emit.insert(llvm.StackRestoreOp.create(operands=[saved]))
        return results


class LowerGetGlobal(LowerOp):
    """The address of the symbol."""

    roots = (memref.GetGlobalOp,)

    def lower(self, op: memref.GetGlobalOp, lowering: Lowering) -> Values:
        address = lowering.emit(build.address_of(op.name_.root_reference.data))
        return [lowering.memref(Buffer.at(lowering.emit, ranked_type(op.memref), address))]


class LowerGlobal(UnitPattern):
    """Becomes `llvm.mlir.global`."""

    roots = (memref.GlobalOp, ours.ExternalGlobalOp)

    def rewrite(self, op: memref.GlobalOp, rewriter: Rewriter) -> None:
        if op.parent_op() is self.unit.module:
            with placed_at(op):
                rewriter.replace(op, _global(op))


def _global(op: memref.GlobalOp) -> Operation:
    lower_type(op.type)
    if (type_ := _array(op.type)) is None:
        raise Error(f"a global of the type {op.type} is not supported")
    value = op.properties.get("initial_value")
    image = ext.Image(layout.size_of(type_))
    if isinstance(value, DenseIntOrFPElementsAttr):
        size, image = image.size, dense_image(value)
        is_alike = lower_type(value.get_element_type()) == lower_type(op.type.element_type)
        if not is_alike or image.size != size:
            raise Error(f"a global of the type {op.type} cannot start as a {value.type}")
    is_public = op.properties.get("sym_visibility") in (None, StringAttr("public"))
    is_declaration = value is None and is_public  # As in MLIR, a private one is always defined.
    return llvm.GlobalOp(
        type_,
        op.sym_name,
        "external" if is_public else "internal",
        constant=op.constant is not None,
        value=None if is_declaration else ext.ImageAttr(image),
        alignment=stated_alignment(op),
    )


PATTERNS = (
    LowerGlobal,
    LowerAlloc,
    LowerDealloc,
    LowerRealloc,
    LowerAlloca,
    LowerAllocaScope,
    LowerGetGlobal,
)
