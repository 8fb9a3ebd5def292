"""The values that attributes spell: vectors, arrays and structs of numbers."""

from collections.abc import Iterator
from itertools import cycle, islice

from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.dense import contents
from ...dialects.ext.lanes import is_vector, lane_bits, lane_count
from .types import number


def literal(emit: build.Emitter, value: Attribute, type_: Attribute) -> SSAValue:
    """`type_` is lowered. Its scalars, in order, are the attribute's."""
    if isinstance(value, IntegerAttr) and isinstance(type_, IntegerType):
        return number(emit, value, type_)
    if isinstance(value, FloatAttr) and isinstance(type_, AnyFloat):
        return number(emit, value, type_)
    if isa(value, ArrayAttr) and 0 < len(value) == layout.member_count(type_):
        members = (literal(emit, x, layout.member_type(type_, at)) for at, x in enumerate(value))
        return _aggregate(emit, type_, members)
    if isinstance(value, StringAttr) and _scalars_in(type_) == len(data := value.data.encode()):
        return _from_bits(emit, iter(data), type_)
    if isa(value, DenseIntOrFPElementsAttr):
        bits, repeats = _bits_of(value)
        if len(bits) * repeats == _scalars_in(type_):
            return _from_bits(emit, cycle(bits), type_)
    raise Error(f"{str(value)[:60]} is not a constant of the type {type_}")


def _bits_of(dense: DenseIntOrFPElementsAttr) -> tuple[list[int], int]:
    """Those of some scalars, and how often they are repeated."""
    (data, repeats), element = contents(dense), dense.get_element_type()
    size = element.compile_time_size // (2 if isinstance(element, ComplexType) else 1)
    bits = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    return bits, repeats


def _scalars_in(type_: Attribute) -> int:
    if not (count := layout.member_count(type_)):
        return lane_count(type_)
    return count * _scalars_in(layout.member_type(type_, 0))


def _aggregate(emit: build.Emitter, type_: Attribute, members: Iterator[SSAValue]) -> SSAValue:
    whole = emit(build.undef(type_))
    for at, member in enumerate(members):
        whole = emit(build.insert(whole, member, [at]))
    return whole


def _from_bits(emit: build.Emitter, bits: Iterator[int], type_: Attribute) -> SSAValue:
    if count := layout.member_count(type_):
        members = (_from_bits(emit, bits, layout.member_type(type_, at)) for at in range(count))
        return _aggregate(emit, type_, members)
    width = lane_bits(type_)
    lanes = [each % (1 << width) for each in islice(bits, lane_count(type_))]
    if is_vector(type_):
        return emit(ext.VectorConstantOp(lanes, type_))
    return emit.bitcast(emit.constant(lanes[0], build.integer_type(width)), type_)
