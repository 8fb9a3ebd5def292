"""A summary of an op and its operands, which rules out most rules without trying them."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.interfaces import CONSTANT, Operator, operator_of, width_of
from ..ir import operands_of, type_of


class Origin(Enum):
    OTHER_CONSTANT = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__  # Enum's own runs Python code.


_UNKNOWN, _OTHER_CONSTANT = Origin.UNKNOWN, Origin.OTHER_CONSTANT  # Looking one up is slow.

Source: TypeAlias = Operator | int | Origin
"""Where an operand comes from: an operator, the constant -1, 0 or 1, or something else."""


class Shape(NamedTuple):
    operator: Operator | None
    left: Source
    right: Source
    width: int | None
    """Of the first operand, if that is an integer."""
    is_repeated: bool
    """The first two operands are one value."""


def is_constant(source: Source) -> bool:
    return type(source) is int or source is _OTHER_CONSTANT


def shape_of(op: Operation) -> Shape:
    return Shape._make(shape_fields(op))


def shape_fields(op: Operation) -> tuple[Any, ...]:
    """A plain tuple, which is quicker to make than a `Shape`."""
    first, second, *_ = (*operands_of(op), None, None)
    width = None if first is None else width_of(type_of(first))
    return operator_of(op), _source_of(first), _source_of(second), width, first is second


def _source_of(value: SSAValue | None) -> Source:
    if type(value) is not OpResult:
        return _UNKNOWN
    op = value.op
    if (read := CONSTANT[type(op)]) is None or (number := read(op)) is None:
        return operator_of(op) or _UNKNOWN
    return source_of_number(number)


def source_of_number(number: int | float) -> Source:
    return number if type(number) is int and -1 <= number <= 1 else _OTHER_CONSTANT
