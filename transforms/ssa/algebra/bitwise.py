"""Logic and shifts."""

from xdsl.ir import SSAValue

from ....analysis.conditions import comparison_of
from ....analysis.folding import unsigned
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import integer_of, operands_if
from ..edit.builder import Builder
from .tables import GENERAL, WITH_CONSTANT, Result, by_constant, inverted, operator_at, width

_DUAL = {Op.AND: Op.OR, Op.OR: Op.AND}
_ABSORBING = {Op.AND: 0, Op.OR: -1}


@WITH_CONSTANT.rule(Op.AND, Op.OR)
def _mask(b: Builder, x: SSAValue, c: int) -> Result:
    operator = operator_at(b)
    if c in (0, -1):
        return b.constant(c, x.type) if c == _ABSORBING[operator] else x
    if inner := by_constant(x, operator):
        return b.compute(operator, inner[0], inner[1] & c if operator is Op.AND else inner[1] | c)
    if operator is Op.AND:
        for other in (Op.OR, Op.XOR):
            if (inner := by_constant(x, other)) and not inner[1] & c:
                return b.compute(Op.AND, inner[0], c)
    return None


@GENERAL.rule(Op.AND, Op.OR)
def _and_or(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    operator = operator_at(b)
    if x is y:
        return x
    for first, second in ((x, y), (y, x)):
        if inverted(first) is second:
            return b.constant(_ABSORBING[operator], x.type)
        if second in (operands_if(first, operator) or ()):
            return first
        if second in (operands_if(first, _DUAL[operator]) or ()):
            return second
        if operator is Op.OR and (rotation := _rotation(b, first, second)) is not None:
            return rotation
    return None


def _rotation(b: Builder, high: SSAValue, low: SSAValue) -> Result:
    left, right = by_constant(high, Op.SHL), by_constant(low, Op.LSHR)
    if not (left and right and left[0] is right[0] and width(high) in (32, 64)):
        return None
    if min(left[1], right[1]) > 0 and left[1] + right[1] == width(high):
        return b.compute(Op.FSHL, left[0], left[0], left[1])
    return None


@WITH_CONSTANT.rule(Op.XOR)
def _flip(b: Builder, x: SSAValue, c: int) -> Result:
    if c == 0:
        return x
    if inner := by_constant(x, Op.XOR):
        return b.compute(Op.XOR, inner[0], inner[1] ^ c)
    if x.has_one_use() and (opposite := comparison_of(x, holds=False)):
        return b.compute(*opposite)
    return None


@GENERAL.rule(Op.XOR)
def _xor(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    if x is y:
        return b.constant(0, x.type)
    for first, second in ((x, y), (y, x)):
        if (parts := operands_if(first, Op.XOR)) and second in parts:
            return parts[parts[0] is second]
    return None


@WITH_CONSTANT.rule(Op.SHL, Op.LSHR, Op.ASHR)
def _shift_constant(b: Builder, x: SSAValue, count: int) -> Result:
    operator, size = operator_at(b), width(x)
    if count == 0:
        return x
    if not 0 < count < size:
        return None
    if (inner := by_constant(x, operator)) and 0 <= inner[1] < size:
        total = inner[1] + count
        if total < size or operator is Op.ASHR:
            return b.compute(operator, inner[0], min(total, size - 1))
        return b.constant(0, x.type)
    if operator is Op.SHL:
        if (inner := by_constant(x, Op.MUL)) and x.has_one_use():
            return b.compute(Op.MUL, inner[0], inner[1] << count)
        if (inner := by_constant(x, Op.LSHR) or by_constant(x, Op.ASHR)) and inner[1] == count:
            return b.compute(Op.AND, inner[0], -1 << count)
    elif operator is Op.LSHR and (inner := by_constant(x, Op.SHL)) and inner[1] == count:
        return b.compute(Op.AND, inner[0], unsigned(-1, size) >> count)
    return None


@GENERAL.rule(Op.SHL, Op.LSHR, Op.ASHR)
def _shift(b: Builder, x: SSAValue, count: SSAValue) -> Result:
    return x if integer_of(x) == 0 else None
