"""A summary of an op and its operands, which rules out most rules without trying them."""

from __future__ import annotations

from enum import Enum, auto
from typing import TypeAlias

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.interfaces import CONSTANT, Operator, operator_of
from ..ir import operands_of


class Origin(Enum):
    OTHER_CONSTANT = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__  # Enum's own runs Python code.


Source: TypeAlias = Operator | int | Origin
"""Where an operand comes from: an operator, the constant -1, 0 or 1, or something else."""

Shape: TypeAlias = tuple[Operator | None, Source, Source]
"""An op's operator, and the sources of its first two operands."""


def is_constant(source: Source) -> bool:
    return type(source) is int or source is Origin.OTHER_CONSTANT


def shape_of(op: Operation) -> Shape:
    first, second, *_ = (*operands_of(op), None, None)
    return operator_of(op), _source_of(first), _source_of(second)


def _source_of(value: SSAValue | None) -> Source:
    if type(value) is not OpResult:
        return Origin.UNKNOWN
    if (read := CONSTANT[type(value.op)]) is None or (number := read(value.op)) is None:
        return operator_of(value.op) or Origin.UNKNOWN
    return number if type(number) is int and -1 <= number <= 1 else Origin.OTHER_CONSTANT
