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
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.initializers import dense_image
from .addresses import can_share_slot, is_from_descriptor
from .control import loop_nest
from .lowering import Lowering, Values, lower_type, lowers, strides_of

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


@lowers(memref.LoadOp)
def _load(lowering: Lowering, op: memref.LoadOp) -> Values:
    address = element_address(lowering, op.memref, lowering.all(op.indices))
    return [lowering.emit(build.load(address, lower_type(op.res.type), _alignment(op)))]


@lowers(memref.StoreOp)
def _store(lowering: Lowering, op: memref.StoreOp) -> Values:
    address = element_address(lowering, op.memref, lowering.all(op.indices))
    lowering.emit.insert(build.store(lowering[op.value], address, _alignment(op)))
    return ()


@lowers(memref.AllocOp)
def _alloc(lowering: Lowering, op: memref.AllocOp) -> Values:
    size = layout.size_of(_storage(_type(op.memref)))
    if (alignment := _alignment(op) or 1) <= _MALLOC_ALIGNMENT:
        (base,) = lowering.call("malloc", [lowering.index(size)], build.PTR)
    else:
        arguments = [lowering.index(alignment), lowering.index(layout.align_up(size, alignment))]
        (base,) = lowering.call("aligned_alloc", arguments, build.PTR)
    return [lowering.emit.offset(base, _offset_in_bytes(op.memref))]


@lowers(memref.DeallocOp)
def _dealloc(lowering: Lowering, op: memref.DeallocOp) -> Values:
    if is_from_descriptor(op.memref, lowering.unit.symbols):
        raise Error("freeing a memref that came through 'llvm.emit_c_interface' is not supported")
    base = lowering.emit.offset(lowering[op.memref], -_offset_in_bytes(op.memref))
    return lowering.call("free", [base])


@lowers(memref.AllocaOp)
def _alloca(lowering: Lowering, op: memref.AllocaOp) -> Values:
    """Unless iterations can tell them apart, they share one slot in the frame."""
    emit, entry = lowering.emit, lowering.body.blocks[0]
    if emit.block is not entry and can_share_slot(op, lowering.unit.symbols):
        emit = build.Emitter(entry, before=entry.first_op, location=op.location)
    base = emit(build.alloca(_storage(_type(op.memref)), emit.constant(1, i64), _alignment(op)))
    return [emit.offset(base, _offset_in_bytes(op.memref))]


@lowers(memref.AllocaScopeOp)
def _alloca_scope(lowering: Lowering, op: memref.AllocaScopeOp) -> Values:
    saved = lowering.emit(llvm.StackSaveOp.create(result_types=[build.PTR]))
    results = lowering.inline(op.scope.block)
    lowering.emit.insert(llvm.StackRestoreOp.create(operands=[saved]))
    return results


@lowers(memref.GetGlobalOp)
def _get_global(lowering: Lowering, op: memref.GetGlobalOp) -> Values:
    return [lowering.emit(build.address_of(op.name_.root_reference.data))]


def lower_global(op: memref.GlobalOp) -> Operation:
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


@lowers(memref.DimOp)
def _dim(lowering: Lowering, op: memref.DimOp) -> Values:
    emit, size = lowering.emit, lowering.index(0)
    for dimension, extent in enumerate(_type(op.source).get_shape()):
        is_asked = emit.compare("eq", lowering[op.index], dimension)
        size = emit.select(is_asked, lowering.index(extent), size)
    return [size]


@lowers(memref.RankOp)
def _rank(lowering: Lowering, op: memref.RankOp) -> Values:
    return [lowering.index(_type(op.source).get_num_dims())]


@lowers(memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp, memref.AssumeAlignmentOp)
def _same_address(lowering: Lowering, op: Operation) -> Values:
    return [lowering[op.operands[0]]] * len(op.results)


def _offsets(lowering: Lowering, op: memref.SubviewOp | memref.ReinterpretCastOp) -> Values:
    dynamic = iter(lowering.all(op.offsets))
    fixed: Sequence[int] = op.static_offsets.get_values()
    return [next(dynamic) if each == DYNAMIC_INDEX else lowering.index(each) for each in fixed]


@lowers(memref.SubviewOp)
def _subview(lowering: Lowering, op: memref.SubviewOp) -> Values:
    return [element_address(lowering, op.source, _offsets(lowering, op))]


def _base(lowering: Lowering, array: SSAValue) -> SSAValue:
    """The address from which a `memref`'s offset counts."""
    if _type(array).get_offset() is None:
        raise Error(f"the offset of {array.type} must be static here")
    return lowering.emit.offset(lowering[array], -_offset_in_bytes(array))


@lowers(memref.ReinterpretCastOp)
def _reinterpret(lowering: Lowering, op: memref.ReinterpretCastOp) -> Values:
    base, element = _base(lowering, op.source), _element(_type(op.source))
    return [lowering.emit(build.gep(base, element, _offsets(lowering, op)))]


@lowers(memref.ViewOp)
def _view(lowering: Lowering, op: memref.ViewOp) -> Values:
    return [element_address(lowering, op.source, [lowering[op.byte_shift]])]


@lowers(memref.ExtractStridedMetaDataOp)
def _metadata(lowering: Lowering, op: memref.ExtractStridedMetaDataOp) -> Values:
    type_ = _type(op.source)
    numbers = [type_.get_offset() or 0, *type_.get_shape(), *strides_of(type_)]
    return [_base(lowering, op.source), *map(lowering.index, numbers)]


@lowers(memref.ExtractAlignedPointerAsIndexOp)
def _as_index(lowering: Lowering, op: memref.ExtractAlignedPointerAsIndexOp) -> Values:
    return [lowering.emit(build.unary(llvm.PtrToIntOp, _base(lowering, op.source), i64))]


@lowers(memref.CopyOp)
def _copy(lowering: Lowering, op: memref.CopyOp) -> Values:
    type_ = _type(op.source)
    if _is_contiguous(type_) and _is_contiguous(_type(op.destination)):
        if size := layout.size_of(_array(type_)):
            addresses = lowering[op.destination], lowering[op.source]
            lowering.emit.insert(ext.MemCpyOp(*addresses, size, layout.alignment_of(_array(type_))))
        return ()
    zero, one = lowering.index(0), lowering.index(1)
    return loop_nest(
        lowering,
        [(zero, lowering.index(extent), one) for extent in type_.get_shape()],
        (),
        lambda at, _: store(lowering, load(lowering, op.source, at), op.destination, at),
    )
