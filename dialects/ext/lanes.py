"""The types of vectors, and the bits of their lanes.

A vector has one dimension, and lanes that are integers, floats or pointers. In memory and in a
bitcast its lanes lie side by side from the lowest bit up, so eight lanes of `i1` are one byte.
"""

import math
from functools import lru_cache
from typing import TypeGuard

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BFloat16Type,
    Float16Type,
    Float32Type,
    Float64Type,
    IntegerType,
    VectorType,
)
from xdsl.ir import Attribute
from xdsl.irdl import AttrConstraint, base

Half = Float16Type | BFloat16Type
FloatLane = Half | Float32Type | Float64Type
_POINTER_BITS = 64


@lru_cache(maxsize=1024)
def vector_type(element: Attribute, count: int) -> VectorType:
    return VectorType(element, [count])


def is_vector(type_: Attribute) -> TypeGuard[VectorType]:
    return type(type_) is VectorType


def is_plain_vector(type_: Attribute) -> bool:
    """Whether this is a vector that the middle level can hold."""
    if not is_vector(type_) or type_.get_num_dims() != 1 or type_.get_num_scalable_dims():
        return False
    has_lanes = lane_count(type_) > 0
    return has_lanes and isinstance(
        type_.element_type, IntegerType | FloatLane | llvm.LLVMPointerType
    )


def lane_type(type_: Attribute) -> Attribute:
    """A scalar is its own lane."""
    return type_.element_type if type(type_) is VectorType else type_


def lane_count(type_: Attribute) -> int:
    return type_.shape.data[0].data if type(type_) is VectorType else 1


def with_lanes(shape: Attribute, element: Attribute) -> Attribute:
    """A vector of `element` as long as `shape`; or `element` itself, if `shape` is a scalar."""
    return vector_type(element, lane_count(shape)) if is_vector(shape) else element


def lane_bits(type_: Attribute) -> int:
    element = lane_type(type_)
    return element.bitwidth if isinstance(element, IntegerType | FloatLane) else _POINTER_BITS


def total_bits(type_: Attribute) -> int:
    return lane_bits(type_) * lane_count(type_)


def has_integer_lanes(type_: Attribute) -> bool:
    return type(lane_type(type_)) is IntegerType


def has_float_lanes(type_: Attribute) -> bool:
    return isinstance(lane_type(type_), FloatLane)


def bits_of(number: int | float, element: Attribute) -> int:
    """A lane that holds `number`, as an unsigned integer. Integers wrap, and floats round."""
    if not isinstance(element, FloatLane):
        return int(number) & ((1 << lane_bits(element)) - 1)
    try:
        packed = element.pack([float(number)])
    except OverflowError:
        packed = element.pack([math.copysign(math.inf, number)])
    return int.from_bytes(packed, "little")


def number_of(bits: int, element: Attribute) -> int | float:
    """What a lane holds. An integer is signed, and a NaN may lose some of its bits."""
    width = lane_bits(element)
    if isinstance(element, FloatLane):
        return element.unpack(bits.to_bytes(width // 8, "little"), 1)[0]
    return bits - (bits >> (width - 1) << width)


def or_vector(element: AttrConstraint | type[Attribute]) -> AttrConstraint:
    """The constraint for such a scalar, or for a vector of them."""
    scalar = base(element) if isinstance(element, type) else element
    return scalar | VectorType.constr(scalar)
