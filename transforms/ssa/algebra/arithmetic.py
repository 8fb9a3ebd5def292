"""Sums, products, quotients and remainders."""

from xdsl.ir import SSAValue

from ....analysis.folding import exact_log2, signed, unsigned
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import integer_of, operands_if
from ..edit.builder import Builder
from .tables import (
    GENERAL,
    WITH_CONSTANT,
    Result,
    by_constant,
    current,
    exact_if,
    from_constant,
    inverted,
    negated,
    never_wraps,
    scaled,
    width,
)


@WITH_CONSTANT.rule(Op.ADD)
def _add_constant(b: Builder, x: SSAValue, c: int) -> Result:
    if c == 0:
        return x
    if inner := by_constant(x, Op.ADD):
        total = inner[1] + c
        exact = never_wraps(x) and never_wraps(current(b)) and signed(total, width(x)) == total
        return exact_if(exact, b.compute(Op.ADD, inner[0], total))
    if difference := from_constant(x):
        return b.compute(Op.SUB, difference[0] + c, difference[1])
    if (operand := inverted(x)) is not None:
        return b.compute(Op.SUB, c - 1, operand)
    return None


@GENERAL.rule(Op.ADD)
def _add(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    if x is y and width(x) > 1:
        return exact_if(never_wraps(current(b)), b.compute(Op.SHL, x, 1))
    for first, second in ((x, y), (y, x)):
        if difference := operands_if(first, Op.SUB):
            if difference[1] is second:
                return difference[0]
            if integer_of(difference[0]) == 0:
                return b.compute(Op.SUB, second, difference[1])
    return None


@WITH_CONSTANT.rule(Op.SUB)
def _subtract_constant(b: Builder, x: SSAValue, c: int) -> Result:
    exact = never_wraps(current(b)) and signed(-c, width(x)) == -c
    return exact_if(exact, b.compute(Op.ADD, x, -c))


@GENERAL.rule(Op.SUB)
def _subtract(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    if x is y:
        return b.constant(0, x.type)
    if (operand := negated(y)) is not None:
        return b.compute(Op.ADD, x, operand)
    if (terms := operands_if(x, Op.ADD)) and y in terms:
        return terms[terms[0] is y]
    if (terms := operands_if(y, Op.ADD)) and x in terms:
        return b.compute(Op.SUB, 0, terms[terms[0] is x])
    if (terms := operands_if(y, Op.SUB)) and terms[0] is x:
        return terms[1]
    if (c := integer_of(x)) is not None:
        if inner := by_constant(y, Op.ADD):
            return b.compute(Op.SUB, c - inner[1], inner[0])
        if c == 0 and terms and y.has_one_use():
            return b.compute(Op.SUB, terms[1], terms[0])
    elif (product := scaled(y)) and by_constant(product[0], Op.SDIV) == (x, product[1]):
        if product[0].has_one_use() and product[1] > 1 and signed(product[1], width(x)) > 0:
            return b.compute(Op.SREM, x, product[1])
    return None


@WITH_CONSTANT.rule(Op.MUL)
def _multiply_constant(b: Builder, x: SSAValue, c: int) -> Result:
    if c == 0:
        return b.constant(0, x.type)
    if (power := exact_log2(unsigned(c, width(x)))) == 0:
        return x
    if c == -1:
        return b.compute(Op.SUB, 0, x)
    if inner := scaled(x):
        return b.compute(Op.MUL, inner[0], inner[1] * c)
    if (operand := negated(x)) is not None:
        return b.compute(Op.MUL, operand, -c)
    if power is not None:
        return exact_if(c > 0 and never_wraps(current(b)), b.compute(Op.SHL, x, power))
    return None


@WITH_CONSTANT.rule(Op.SDIV)
def _divide_constant(b: Builder, x: SSAValue, c: int) -> Result:
    if c in (1, -1):
        return x if c == 1 else b.compute(Op.SUB, 0, x)
    if c <= 0:
        return None
    if (inner := by_constant(x, Op.SDIV)) and 0 < inner[1] * c < 1 << (width(x) - 1):
        return b.compute(Op.SDIV, inner[0], inner[1] * c)
    if (inner := scaled(x)) and never_wraps(x) and inner[1] % c == 0:
        return exact_if(True, b.compute(Op.MUL, inner[0], inner[1] // c))
    return None


@WITH_CONSTANT.rule(Op.SREM)
def _remainder_constant(b: Builder, x: SSAValue, c: int) -> Result:
    if c in (1, -1):
        return b.constant(0, x.type)
    if c < 0 < signed(-c, width(x)):
        return b.compute(Op.SREM, x, -c)
    if c > 0 and (inner := by_constant(x, Op.SREM)) and inner[1] > 0:
        if inner[1] <= c:
            return x
        if inner[1] % c == 0:
            return b.compute(Op.SREM, inner[0], c)
    return None


@WITH_CONSTANT.rule(Op.UDIV)
def _unsigned_divide_constant(b: Builder, x: SSAValue, c: int) -> Result:
    power = exact_log2(unsigned(c, width(x)))
    return None if power is None else b.compute(Op.LSHR, x, power)


@GENERAL.rule(Op.UDIV)
def _unsigned_divide(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    shift = operands_if(y, Op.SHL)
    return b.compute(Op.LSHR, x, shift[1]) if shift and integer_of(shift[0]) == 1 else None


@WITH_CONSTANT.rule(Op.UREM)
def _unsigned_remainder_constant(b: Builder, x: SSAValue, c: int) -> Result:
    return None if exact_log2(unsigned(c, width(x))) is None else b.compute(Op.AND, x, c - 1)


@GENERAL.rule(Op.SMIN, Op.SMAX, Op.UMIN, Op.UMAX)
def _extreme(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    return x if x is y else None
