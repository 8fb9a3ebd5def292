"""Comparisons of integers, and selects."""

from xdsl.ir import OpResult, SSAValue

from ....analysis.conditions import Comparison, comparison_of
from ....analysis.folding import INTEGER_COMPARISONS, SWAPPED, fold_integers, signed
from ....analysis.ranges import Range, decide, transfer
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import defining_operator, integer_of, operands_if
from ..edit.builder import Builder
from .tables import (
    GENERAL,
    WITH_CONSTANT,
    Result,
    by_constant,
    current,
    inverted,
    never_wraps,
    operator_at,
    width,
)

_EQUALITIES = (Op.EQ, Op.NE)
_SIGNED = (Op.SLT, Op.SLE, Op.SGT, Op.SGE)
_AGAINST_ZERO = {
    (Op.SLT, 1): Op.SLE,
    (Op.SGE, 1): Op.SGT,
    (Op.SGT, -1): Op.SGE,
    (Op.SLE, -1): Op.SLT,
    (Op.ULT, 1): Op.EQ,
    (Op.UGE, 1): Op.NE,
    (Op.ULE, 0): Op.EQ,
    (Op.UGT, 0): Op.NE,
}
"""Every CPU compares with zero at least as cheaply as with another number."""


def _truth(b: Builder, holds: object) -> SSAValue:
    return b.constant(-bool(holds), current(b).type)


def _by_cases(b: Builder, condition: SSAValue, if_true: int, if_false: int) -> SSAValue:
    """The comparison, when its left side is one of two numbers."""
    right = integer_of(current(b).op.operands[1])
    assert right is not None
    size = width(current(b).op.operands[1])
    first, second = (
        fold_integers(operator_at(b), (n, right), size, 1) for n in (if_true, if_false)
    )
    if first == second:
        return _truth(b, first)
    return condition if first else b.compute(Op.XOR, condition, -1)


@WITH_CONSTANT.rule(*INTEGER_COMPARISONS)
def _compare_constant(b: Builder, x: SSAValue, c: int) -> Result:
    operator, size = operator_at(b), width(x)
    if size == 1:
        return _by_cases(b, x, -1, 0)
    source = defining_operator(x)
    parts = [*x.op._operands] if type(x) is OpResult else []
    bounds = Range.full(size)
    if source is Op.ZEXT or source is Op.SEXT:
        if width(parts[0]) == 1:
            return _by_cases(b, parts[0], 1 if source is Op.ZEXT else -1, 0)
        bounds = transfer(source, [Range.full(width(parts[0]))], size)
    if (answer := decide(operator, bounds, Range.of(c, size))) is not None:
        return _truth(b, answer)
    if (operator, c) in _AGAINST_ZERO:
        return b.compute(_AGAINST_ZERO[operator, c], x, 0)
    if source is Op.SELECT:
        if_true, if_false = integer_of(parts[1]), integer_of(parts[2])
        if if_true is not None and if_false is not None:
            return _by_cases(b, parts[0], if_true, if_false)
    if not x.has_one_use():
        return None
    if source is Op.SEXT and width(parts[0]) >= 32 and bounds.allows(c):
        return b.compute(operator, parts[0], c)
    if inner := by_constant(x, Op.ADD):
        moved = c - inner[1]
        in_order = operator in _SIGNED and never_wraps(x) and signed(moved, size) == moved
        if in_order or (operator in _EQUALITIES and c):
            return b.compute(operator, inner[0], moved)
    if operator in _EQUALITIES and c == 0 and source in (Op.SUB, Op.XOR):
        return b.compute(operator, *parts)
    return None


@GENERAL.rule(*INTEGER_COMPARISONS)
def _compare(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    operator = operator_at(b)
    if x is y:
        return _truth(b, fold_integers(operator, (0, 0), 1, 1))
    for first, second, seen in ((x, y, operator), (y, x, SWAPPED[operator])):
        if (inner := by_constant(first, Op.ADD)) and inner[0] is second:
            if seen in _EQUALITIES or (seen in _SIGNED and never_wraps(first)):
                return _truth(b, fold_integers(seen, (inner[1], 0), width(x), 1))
    left, right = operands_if(x, Op.SEXT), operands_if(y, Op.SEXT)
    if left and right and width(left[0]) == width(right[0]) >= 32:
        return b.compute(operator, left[0], right[0])
    return None


@GENERAL.rule(Op.SELECT)
def _select(b: Builder, condition: SSAValue, x: SSAValue, y: SSAValue) -> Result:
    if (known := integer_of(condition)) is not None:
        return x if known else y
    if x is y:
        return x
    if (opposite := inverted(condition)) is not None:
        return b.compute(Op.SELECT, opposite, y, x)
    if (inner := operands_if(x, Op.SELECT)) and inner[0] is condition:
        return b.compute(Op.SELECT, condition, inner[1], y)
    if (inner := operands_if(y, Op.SELECT)) and inner[0] is condition:
        return b.compute(Op.SELECT, condition, x, inner[2])
    if not width(x):
        return None
    for arm, holds in ((x, False), (y, True)):
        if comparison_of(condition, holds) in (Comparison(Op.EQ, x, y), Comparison(Op.EQ, y, x)):
            return arm
    return _select_as_arithmetic(b, condition, x, y)


def _select_as_arithmetic(b: Builder, condition: SSAValue, x: SSAValue, y: SSAValue) -> Result:
    """When the arms differ by one, add the condition."""
    first, second = integer_of(x), integer_of(y)
    if first is not None and second is not None:
        step = signed(first - second, width(x))
        if width(x) == 1:
            return b.compute(Op.XOR, condition, second) if step else x
        if (first, second) == (0, 1):
            return b.compute(Op.ZEXT, b.compute(Op.XOR, condition, -1), type_=x.type)
    elif (inner := by_constant(x, Op.ADD)) and inner[0] is y and x.has_one_use() and width(x) > 1:
        step = inner[1]
    else:
        return None
    if step not in (1, -1):
        return None
    return b.compute(
        Op.ADD if step == 1 else Op.SUB, y, b.compute(Op.ZEXT, condition, type_=x.type)
    )
