"""A value is a list of lanes: one for a scalar, and one for each scalar in a vector or a struct."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from xdsl.dialects import llvm
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType
from xdsl.ir import Attribute

from ....dialects.ext import layout
from ....dialects.ext.lanes import is_plain_vector, lane_bits, lane_count, lane_type
from ..nodes import POINTER, Node
from ..program import Unmodelled

_MOST_LANES = 256


class Lane(NamedTuple):
    bits: Node
    poison: Node
    """A bit. Where it is set, the others mean nothing."""


Value: TypeAlias = Sequence[Lane]


class Field(NamedTuple):
    """Where a lane lies in its value."""

    type: Attribute
    offset: int
    """In bits."""

    @property
    def width(self) -> int:
        """A type that we know nothing of, such as a `memref`, is a name of 64 bits."""
        return self.type.bitwidth if isinstance(self.type, IntegerType | AnyFloat) else POINTER

    @property
    def is_number(self) -> bool:
        return isinstance(self.type, IntegerType | AnyFloat | IndexType | llvm.LLVMPointerType)


def fields_of(type_: Attribute) -> Sequence[Field]:
    return (Field(type_, 0),) if type(type_) is IntegerType else _fields_of(type_)


@lru_cache(maxsize=1024)
def _fields_of(type_: Attribute) -> Sequence[Field]:
    is_vector = is_plain_vector(type_)
    if not (is_vector or isinstance(type_, llvm.LLVMArrayType | llvm.LLVMStructType)):
        return (Field(type_, 0),)
    fields: list[Field] = []
    for index in range(lane_count(type_) if is_vector else layout.member_count(type_)):
        if is_vector:
            fields.append(Field(lane_type(type_), index * lane_bits(type_)))
        else:
            start = 8 * layout.offset_at(type_, (0, index))[0]
            inner = fields_of(layout.member_type(type_, index))
            fields += [Field(each.type, start + each.offset) for each in inner]
        if len(fields) > _MOST_LANES:
            raise Unmodelled(f"a value has more than {_MOST_LANES} parts")
    return fields


def widths_of(types: Sequence[Attribute]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(field.width for field in fields_of(each)) for each in types)


def part_named(label: str, index: int, count: int) -> str:
    return label if count == 1 else f"part {index} of {label}"
