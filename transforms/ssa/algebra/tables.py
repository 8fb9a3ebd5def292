"""The tables of rules, and the matchers that rules share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from xdsl.ir import OpResult, SSAValue

from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import (
    integer_of,
    no_signed_wrap,
    operator_of,
    promise_no_signed_wrap,
    width_of,
)
from ..edit.builder import Builder

Result = SSAValue | None
Rule = TypeVar("Rule", bound=Callable[..., Result])


class Rules(dict[Op, Callable[..., Result]]):
    def rule(self, *operators: Op) -> Callable[[Rule], Rule]:
        def register(function: Rule) -> Rule:
            assert self.keys().isdisjoint(operators)
            self.update(dict.fromkeys(operators, function))
            return function

        return register


GENERAL = Rules()
WITH_CONSTANT = Rules()


def by_constant(value: SSAValue, operator: Op) -> tuple[SSAValue, int] | None:
    """`x` and `c`, if `value` is `x operator c`."""
    if type(value) is OpResult and operator_of(value.op) is operator:
        left, right, *_ = value.op._operands
        if (number := integer_of(right)) is not None:
            return left, number
    return None


def from_constant(value: SSAValue) -> tuple[int, SSAValue] | None:
    """`c` and `x`, if `value` is `c - x`."""
    if type(value) is OpResult and operator_of(value.op) is Op.SUB:
        left, right = value.op._operands
        if (number := integer_of(left)) is not None:
            return number, right
    return None


def scaled(value: SSAValue) -> tuple[SSAValue, int] | None:
    """`x` and `c`, if `value` is `x * c` or a shift that amounts to it."""
    if (shift := by_constant(value, Op.SHL)) and 0 <= shift[1] < width(value):
        return shift[0], 1 << shift[1]
    return by_constant(value, Op.MUL)


def negated(value: SSAValue) -> SSAValue | None:
    """`x`, if `value` is `0 - x`."""
    match = from_constant(value)
    return match[1] if match and match[0] == 0 else None


def inverted(value: SSAValue) -> SSAValue | None:
    """`x`, if `value` is `x ^ -1`."""
    match = by_constant(value, Op.XOR)
    return match[0] if match and match[1] == -1 else None


def width(value: SSAValue) -> int:
    return width_of(value._type) or 0


def never_wraps(value: SSAValue) -> bool:
    return type(value) is OpResult and no_signed_wrap(value.op)


def current(b: Builder) -> OpResult:
    """The result of the op that the rule is looking at."""
    assert b.anchor is not None
    (result,) = b.anchor.results
    return result


def operator_at(b: Builder) -> Op:
    operator = operator_of(current(b).op)
    assert operator is not None
    return operator


def exact_if(condition: bool, value: SSAValue) -> SSAValue:
    """A new value, marked as free of signed overflow if the ops that it replaces were."""
    if condition and type(value) is OpResult:
        promise_no_signed_wrap(value.op)
    return value
