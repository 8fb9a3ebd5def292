"""What the types and the numbers of the core dialects become."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    Float32Type,
    Float64Type,
    FloatAttr,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    UnrankedMemRefType,
    i32,
    i64,
)
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects.ext import build
from ...dialects.ext.dense import signalling_bits

FIRST_SPECIAL_ADDRESS_SPACE = 256
"""From here on, x86 has segments and short pointers. Our CPUs treat all lower ones as space 0."""


def lower_type(type_: Attribute) -> Attribute:
    """A `memref` is a pointer to its first element, and `index` has 64 bits."""
    if isinstance(type_, IntegerType):
        return build.integer_type(type_.width.data)
    if isinstance(type_, IndexType):
        return i64
    if isinstance(type_, llvm.LLVMPointerType) and isinstance(type_.addr_space, IntAttr):
        if type_.addr_space.data >= FIRST_SPECIAL_ADDRESS_SPACE:
            raise Error(f"the address space of {type_} is not supported")
    if isinstance(type_, Float32Type | Float64Type) or type_.name.startswith("llvm."):
        return type_
    if not isinstance(type_, MemRefType | UnrankedMemRefType):
        raise Error(f"the type {type_} is not supported")
    if isinstance(type_, UnrankedMemRefType) or not type_.has_static_shape():
        raise Error(f"the dynamic shape of {type_} is not supported")
    if isinstance(type_.element_type, MemRefType) or type_.memory_space != NoneAttr():
        raise Error(f"the type {type_} is not supported")
    lower_type(type_.element_type)
    strides_of(type_)
    return build.PTR


def strides_of(type_: MemRefType[Attribute]) -> list[int]:
    try:
        strides = type_.get_strides()
    except NotImplementedError:
        strides = None
    if strides is None or None in strides:
        raise Error(f"the layout of {type_} is not supported: its strides must be static")
    return [stride or 0 for stride in strides]


def number(emit: build.Emitter, value: IntegerAttr | FloatAttr, type_: Attribute) -> SSAValue:
    if isinstance(value, FloatAttr) and value.type == type_:
        if (bits := signalling_bits(value)) is not None:
            return emit(build.unary(llvm.BitcastOp, emit.constant(bits, i32), type_))
    return emit.constant(value.value.data, type_)
