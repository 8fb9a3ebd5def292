"""What the types and the numbers of the core dialects become."""

from functools import lru_cache
from math import prod
from typing import cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ComplexType,
    FloatAttr,
    FunctionType,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    UnrankedMemRefType,
    VectorType,
    i32,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects.ext import build
from ...dialects.ext.dense import signalling_bits
from ...dialects.ext.lanes import FloatLane
from .geometry import geometry_of

FIRST_SPECIAL_ADDRESS_SPACE = 256
"""From here on, x86 has segments and short pointers. Our CPUs treat all lower ones as space 0."""
MEMREFS = (MemRefType, UnrankedMemRefType)
UNRANKED = llvm.LLVMStructType.from_type_list([i64, build.PTR])
"""The rank, and the address of a descriptor."""


def lower_type(type_: Attribute) -> Attribute:
    """`index` has 64 bits, a vector has one dimension, and a `memref` is MLIR's descriptor."""
    if isinstance(type_, IntegerType):
        return build.integer_type(type_.width.data)
    if isinstance(type_, IndexType):
        return i64
    if isinstance(type_, llvm.LLVMPointerType) and isinstance(type_.addr_space, IntAttr):
        if type_.addr_space.data >= FIRST_SPECIAL_ADDRESS_SPACE:
            raise Error(f"the address space of {type_} is not supported")
    if isinstance(type_, FloatLane) or type_.name.startswith("llvm."):
        return type_
    if isinstance(type_, MEMREFS):
        return _descriptor(cast("MemRefType[Attribute]", type_))
    if isa(type_, VectorType):
        if type_.get_num_scalable_dims():
            raise Error(f"the scalable vector type {type_} is not supported")
        return VectorType(lower_type(type_.element_type), [prod(type_.get_shape())])
    if isa(type_, ComplexType):
        return llvm.LLVMStructType.from_type_list([lower_type(type_.element_type)] * 2)
    if type_.name == "ptr_xdsl.ptr" or isinstance(type_, FunctionType):
        return build.PTR
    raise Error(f"the type {type_} is not supported")


@lru_cache(maxsize=1024)
def _descriptor(type_: MemRefType[Attribute] | UnrankedMemRefType[Attribute]) -> Attribute:
    """The allocated pointer, the aligned pointer, the offset, the sizes and the strides."""
    space = type_.memory_space
    is_plain = isinstance(space, IntegerAttr) and space.value.data < FIRST_SPECIAL_ADDRESS_SPACE
    if not is_plain and not isinstance(space, NoneAttr):
        raise Error(f"the memory space of {type_} is not supported")
    lower_type(type_.element_type)
    if isinstance(type_, UnrankedMemRefType):
        return UNRANKED
    rank = len(geometry_of(type_).sizes)
    arrays = [llvm.LLVMArrayType(rank, i64)] * 2 if rank else []
    return llvm.LLVMStructType.from_type_list([build.PTR, build.PTR, i64, *arrays])


def number(emit: build.Emitter, value: IntegerAttr | FloatAttr, type_: Attribute) -> SSAValue:
    if isinstance(value, FloatAttr) and value.type == type_:
        if (bits := signalling_bits(value)) is not None:
            return emit(build.unary(llvm.BitcastOp, emit.constant(bits, i32), type_))
    return emit.constant(value.value.data, type_)
