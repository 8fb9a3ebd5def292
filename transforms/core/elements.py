"""How the elements of a `memref` lie in memory, and how an n-D vector is passed."""

from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ...dialects.ext import build, layout
from ...dialects.ext.lanes import lane_count, lane_type
from .rearranging import joined, split
from .types import lower_type


@lru_cache(maxsize=1024)
def storage_type(element: Attribute) -> Attribute:
    """As in MLIR, a vector is arrays of its rows, each of which may be padded."""
    if isa(element, VectorType):
        *outer, row = element.get_shape() or (1,)
        return layout.array_type(outer, VectorType(lower_type(element.element_type), [row]))
    return lower_type(element)


def as_passed(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    """A signature has the `storage_type` of a `type_`, of which `value` is the lowered form."""
    if not _has_rows(type_):
        return value
    outer, row = layout.array_shape(storage_type(type_))
    rows, positions = split(emit, value, lane_count(row)), product(*map(range, outer))
    array = emit(build.undef(storage_type(type_)))
    for part, position in zip(rows, positions, strict=True):
        array = emit(build.insert(array, part, position))
    return array


def from_passed(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    if not _has_rows(type_):
        return value
    outer, _ = layout.array_shape(value.type)
    positions = product(*map(range, outer))
    return joined(emit, [emit(build.extract(value, position)) for position in positions])


def _has_rows(type_: Attribute) -> bool:
    return isinstance(type_, VectorType) and type_.get_num_dims() > 1


def load_element(
    emit: build.Emitter, address: SSAValue, element: Attribute, alignment: int | None = None
) -> SSAValue:
    if not isinstance(element, VectorType):
        return emit(build.load(address, lower_type(element), alignment))
    row, addresses, alignment = _rows(emit, address, element, alignment)
    return joined(emit, [emit(build.load(each, row, alignment)) for each in addresses])


def store_element(
    emit: build.Emitter,
    value: SSAValue,
    address: SSAValue,
    element: Attribute,
    alignment: int | None = None,
) -> None:
    if not isinstance(element, VectorType):
        emit.insert(build.store(value, address, alignment))
        return
    row, addresses, alignment = _rows(emit, address, element, alignment)
    for part, each in zip(split(emit, value, lane_count(row)), addresses, strict=True):
        emit.insert(build.store(part, each, alignment))


class _Rows(NamedTuple):
    type: Attribute
    addresses: list[SSAValue]
    alignment: int
    """No more than a lane's, since `vector.type_cast` may have made the vector of scalars."""


def _rows(
    emit: build.Emitter, address: SSAValue, vector: Attribute, alignment: int | None
) -> _Rows:
    outer, row = layout.array_shape(storage_type(vector))
    addresses = [emit.offset(address, at * layout.size_of(row)) for at in range(prod(outer))]
    of_lane = layout.alignment_of(lane_type(row))
    return _Rows(row, addresses, min(alignment or of_lane, of_lane))
