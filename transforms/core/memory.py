"""Statically shaped `memref`s. Each is a bare pointer to its first element."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects import llvm, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...diagnostics.ir import placed_at
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.initializers import dense_image
from ...rewriting import Rewriter
from ..ext.emitter import PatternEmitter
from .addresses import can_share_slot, from_descriptors
from .control import loop_nest
from .lowering import Lowering, LowerOp, Unit, UnitPattern, Values
from .types import lower_type, strides_of

_MALLOC_ALIGNMENT = 16


def _type(value: SSAValue) -> MemRefType[Attribute]:
    return cast("MemRefType[Attribute]", value.type)


def _element(type_: MemRefType[Any]) -> Attribute:
    return lower_type(type_.element_type)


def _array(type_: MemRefType[Any]) -> Attribute:
    return layout.array_type(type_.get_shape(), _element(type_))


def _is_contiguous(type_: MemRefType[Any]) -> bool:
    return strides_of(type_) == list(type_.strides_for_shape(type_.get_shape()))


def _storage(type_: MemRefType[Any]) -> Attribute:
    """What to allocate, from the address at which the offset starts to count."""
    offset, strides = type_.get_offset() or 0, strides_of(type_)
    if _is_contiguous(type_) and not offset:
        return _array(type_)
    if min(offset, *strides, 0) < 0:
        raise Error(f"allocating {type_}, with a negative stride or offset, is not supported")
    reach = sum((size - 1) * step for size, step in zip(type_.get_shape(), strides, strict=True))
    return llvm.LLVMArrayType(max(offset + reach + 1, 0), _element(type_))


def _offset_in_bytes(array: SSAValue) -> int:
    return (_type(array).get_offset() or 0) * layout.size_of(_element(_type(array)))


def _alignment(op: Operation) -> int | None:
    found = op.get_attr_or_prop("alignment")
    return found.value.data or None if isinstance(found, IntegerAttr) else None


def element_address(lowering: Lowering, array: SSAValue, indices: Values) -> SSAValue:
    emit, type_, address = lowering.emit, _type(array), lowering[array]
    if len(indices) != type_.get_num_dims():
        raise Error(f"{type_} needs {type_.get_num_dims()} indices, not {len(indices)}")
    if indices and _is_contiguous(type_):
        return emit(build.gep(address, _array(type_), [0, *indices]))
    for index, stride in zip(indices, strides_of(type_), strict=True):
        scaled = emit(build.binary(llvm.MulOp, index, lowering.index(stride), build.NSW))
        address = emit(build.gep(address, _element(type_), [scaled]))
    return address


def load(lowering: Lowering, array: SSAValue, indices: Values) -> SSAValue:
    address = element_address(lowering, array, indices)
    return lowering.emit(build.load(address, _element(_type(array))))


def store(lowering: Lowering, value: SSAValue, array: SSAValue, indices: Values) -> Values:
    lowering.emit.insert(build.store(value, element_address(lowering, array, indices)))
    return ()


class LowerLoad(LowerOp):
    """A load from the element's address."""

    roots = (memref.LoadOp,)

    def lower(self, op: memref.LoadOp, lowering: Lowering) -> Values:
        address = element_address(lowering, op.memref, lowering.all(op.indices))
        return [lowering.emit(build.load(address, lower_type(op.res.type), _alignment(op)))]


class LowerStore(LowerOp):
    """A store to the element's address."""

    roots = (memref.StoreOp,)

    def lower(self, op: memref.StoreOp, lowering: Lowering) -> Values:
        address = element_address(lowering, op.memref, lowering.all(op.indices))
        lowering.emit.insert(build.store(lowering[op.value], address, _alignment(op)))
        return ()


class LowerAlloc(LowerOp):
    """Calls `malloc`, or `aligned_alloc` if that does not align enough."""

    roots = (memref.AllocOp,)

    def lower(self, op: memref.AllocOp, lowering: Lowering) -> Values:
        size = layout.size_of(_storage(_type(op.memref)))
        if (alignment := _alignment(op) or 1) <= _MALLOC_ALIGNMENT:
            (base,) = lowering.call("malloc", [lowering.index(size)], build.PTR)
        else:
            arguments = [
                lowering.index(alignment),
                lowering.index(layout.align_up(size, alignment)),
            ]
            (base,) = lowering.call("aligned_alloc", arguments, build.PTR)
        return [lowering.emit.offset(base, _offset_in_bytes(op.memref))]


class LowerDealloc(LowerOp):
    """Calls `free`."""

    roots = (memref.DeallocOp,)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        frees = [op for op in unit.ops if isinstance(op, memref.DeallocOp)]
        arrays = from_descriptors(unit.ops, unit.symbols) if frees else ()
        self.foreign = {op for op in frees if op.memref in arrays}

    def lower(self, op: memref.DeallocOp, lowering: Lowering) -> Values:
        if op in self.foreign:
            raise Error(
                "freeing a memref that came through 'llvm.emit_c_interface' is not supported"
            )
        base = lowering.emit.offset(lowering[op.memref], -_offset_in_bytes(op.memref))
        return lowering.call("free", [base])


class LowerAlloca(LowerOp):
    """Unless iterations can tell them apart, they share one slot in the frame."""

    roots = (memref.AllocaOp,)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        slots = (op for op in unit.ops if isinstance(op, memref.AllocaOp))
        self.sharing = {op for op in slots if can_share_slot(op, unit.symbols)}

    def lower(self, op: memref.AllocaOp, lowering: Lowering) -> Values:
        emit, body = lowering.emit, op.parent_region()
        assert body is not None
        if emit.block is not (entry := body.blocks[0]) and op in self.sharing:
            emit = PatternEmitter(entry, before=entry.first_op, location=op.location)
        base = emit(build.alloca(_storage(_type(op.memref)), emit.constant(1, i64), _alignment(op)))
        return [emit.offset(base, _offset_in_bytes(op.memref))]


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
        return [lowering.emit(build.address_of(op.name_.root_reference.data))]


class LowerGlobal(UnitPattern):
    """Becomes `llvm.mlir.global`."""

    roots = (memref.GlobalOp,)

    def rewrite(self, op: memref.GlobalOp, rewriter: Rewriter) -> None:
        if op.parent_op() is self.unit.module:
            with placed_at(op):
                rewriter.replace(op, _global(op))


def _global(op: memref.GlobalOp) -> Operation:
    lower_type(op.type)
    if not _is_contiguous(op.type) or op.type.get_offset() != 0:
        raise Error(f"a global of the type {op.type} is not supported")
    type_, value = _array(op.type), op.properties.get("initial_value")
    image = ext.Image(layout.size_of(type_))
    if isinstance(value, DenseIntOrFPElementsAttr):
        size, image = image.size, dense_image(value)
        if lower_type(value.get_element_type()) != _element(op.type) or image.size != size:
            raise Error(f"a global of the type {op.type} cannot start as a {value.type}")
    is_public = op.properties.get("sym_visibility") in (None, StringAttr("public"))
    return llvm.GlobalOp(
        type_,
        op.sym_name,
        "external" if is_public or value is None else "internal",
        constant=op.constant is not None,
        value=None if value is None else ext.ImageAttr(image),
        alignment=_alignment(op),
    )


class LowerDim(LowerOp):
    """Selects among the static sizes."""

    roots = (memref.DimOp,)

    def lower(self, op: memref.DimOp, lowering: Lowering) -> Values:
        emit, size = lowering.emit, lowering.index(0)
        for dimension, extent in enumerate(_type(op.source).get_shape()):
            is_asked = emit.compare("eq", lowering[op.index], dimension)
            size = emit.select(is_asked, lowering.index(extent), size)
        return [size]


class LowerRank(LowerOp):
    """A constant."""

    roots = (memref.RankOp,)

    def lower(self, op: memref.RankOp, lowering: Lowering) -> Values:
        return [lowering.index(_type(op.source).get_num_dims())]


class KeepAddress(LowerOp):
    """A change of type that leaves the first element where it is."""

    roots = (memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp, memref.AssumeAlignmentOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [lowering[op.operands[0]]] * len(op.results)


def _offsets(lowering: Lowering, op: memref.SubviewOp | memref.ReinterpretCastOp) -> Values:
    dynamic = iter(lowering.all(op.offsets))
    fixed: Sequence[int] = op.static_offsets.get_values()
    return [next(dynamic) if each == DYNAMIC_INDEX else lowering.index(each) for each in fixed]


class LowerSubview(LowerOp):
    """The address of the element at the offsets."""

    roots = (memref.SubviewOp,)

    def lower(self, op: memref.SubviewOp, lowering: Lowering) -> Values:
        return [element_address(lowering, op.source, _offsets(lowering, op))]


def _base(lowering: Lowering, array: SSAValue) -> SSAValue:
    """The address from which a `memref`'s offset counts."""
    if _type(array).get_offset() is None:
        raise Error(f"the offset of {array.type} must be static here")
    return lowering.emit.offset(lowering[array], -_offset_in_bytes(array))


class LowerReinterpretCast(LowerOp):
    """The new offset counts from where the old one did."""

    roots = (memref.ReinterpretCastOp,)

    def lower(self, op: memref.ReinterpretCastOp, lowering: Lowering) -> Values:
        base, element = _base(lowering, op.source), _element(_type(op.source))
        return [lowering.emit(build.gep(base, element, _offsets(lowering, op)))]


class LowerView(LowerOp):
    """The address of the byte at the shift."""

    roots = (memref.ViewOp,)

    def lower(self, op: memref.ViewOp, lowering: Lowering) -> Values:
        return [element_address(lowering, op.source, [lowering[op.byte_shift]])]


class LowerMetadata(LowerOp):
    """The base address, and constants for the offset, the sizes and the strides."""

    roots = (memref.ExtractStridedMetaDataOp,)

    def lower(self, op: memref.ExtractStridedMetaDataOp, lowering: Lowering) -> Values:
        type_ = _type(op.source)
        numbers = [type_.get_offset() or 0, *type_.get_shape(), *strides_of(type_)]
        return [_base(lowering, op.source), *map(lowering.index, numbers)]


class LowerPointerAsIndex(LowerOp):
    """The bits of the base address."""

    roots = (memref.ExtractAlignedPointerAsIndexOp,)

    def lower(self, op: memref.ExtractAlignedPointerAsIndexOp, lowering: Lowering) -> Values:
        return [lowering.emit(build.unary(llvm.PtrToIntOp, _base(lowering, op.source), i64))]


class LowerMemrefCopy(LowerOp):
    """One `ext.memcpy` if both sides are contiguous, and otherwise a nest of loops."""

    roots = (memref.CopyOp,)

    def lower(self, op: memref.CopyOp, lowering: Lowering) -> Values:
        type_ = _type(op.source)
        if _is_contiguous(type_) and _is_contiguous(_type(op.destination)):
            if size := layout.size_of(_array(type_)):
                addresses = lowering[op.destination], lowering[op.source]
                lowering.emit.insert(
                    ext.MemCpyOp(*addresses, size, layout.alignment_of(_array(type_)))
                )
            return ()
        zero, one = lowering.index(0), lowering.index(1)
        return loop_nest(
            lowering,
            [(zero, lowering.index(extent), one) for extent in type_.get_shape()],
            (),
            lambda at, _: store(lowering, load(lowering, op.source, at), op.destination, at),
        )


PATTERNS = (
    LowerGlobal,
    LowerLoad,
    LowerStore,
    LowerAlloc,
    LowerDealloc,
    LowerAlloca,
    LowerAllocaScope,
    LowerGetGlobal,
    LowerDim,
    LowerRank,
    KeepAddress,
    LowerSubview,
    LowerReinterpretCast,
    LowerView,
    LowerMetadata,
    LowerPointerAsIndex,
    LowerMemrefCopy,
)
