"""The integer operators as z3 bit-vector expressions."""

from __future__ import annotations

import operator as python
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ..analysis.terms import Term
from ..diagnostics import Error
from ..dialects.interfaces import Operator as Op

try:
    import z3 as _z3
except ImportError:
    raise Error(
        "proofs need z3; install lowerdeck with its extra, as 'lowerdeck[proofs]'"
    ) from None

z3: Any = _z3
"""The package has no usable type annotations."""
Expression = Any


def _bit(value: Expression, index: int) -> Expression:
    return z3.Extract(index, index, value)


def _first_set(value: Expression, order: range) -> Expression:
    """How many bits, taken in this order, precede the first one."""
    result = z3.BitVecVal(len(order), value.size())
    for count, index in reversed(list(enumerate(order))):
        result = z3.If(_bit(value, index) == 1, z3.BitVecVal(count, value.size()), result)
    return result


def _high_half(extend: Callable[[int, Expression], Expression]) -> Callable[..., Expression]:
    def high(a: Expression, b: Expression) -> Expression:
        size = a.size()
        return z3.Extract(2 * size - 1, size, extend(size, a) * extend(size, b))

    return high


def _turn(amount: Expression) -> Expression:
    """How far a funnel shift moves its two operands, at their joint width."""
    size = amount.size()
    return z3.ZeroExt(size, z3.URem(amount, z3.BitVecVal(size, size)))


PREDICATES: dict[Op, Callable[[Expression, Expression], Expression]] = {
    Op.EQ: python.eq,
    Op.NE: python.ne,
    Op.SLT: python.lt,
    Op.SLE: python.le,
    Op.SGT: python.gt,
    Op.SGE: python.ge,
    Op.ULT: z3.ULT,
    Op.ULE: z3.ULE,
    Op.UGT: z3.UGT,
    Op.UGE: z3.UGE,
}
_SAME_WIDTH: dict[Op, Callable[..., Expression]] = {
    Op.ADD: python.add,
    Op.SUB: python.sub,
    Op.MUL: python.mul,
    Op.SDIV: python.truediv,
    Op.UDIV: z3.UDiv,
    Op.SREM: z3.SRem,
    Op.UREM: z3.URem,
    Op.AND: python.and_,
    Op.OR: python.or_,
    Op.XOR: python.xor,
    Op.SHL: python.lshift,
    Op.LSHR: z3.LShR,
    Op.ASHR: python.rshift,
    Op.SMIN: lambda a, b: z3.If(a < b, a, b),
    Op.SMAX: lambda a, b: z3.If(a < b, b, a),
    Op.UMIN: lambda a, b: z3.If(z3.ULT(a, b), a, b),
    Op.UMAX: lambda a, b: z3.If(z3.ULT(a, b), b, a),
    Op.SMULH: _high_half(z3.SignExt),
    Op.UMULH: _high_half(z3.ZeroExt),
    Op.ABS: lambda a: z3.If(a < 0, -a, a),
    Op.CTPOP: lambda a: sum(z3.ZeroExt(a.size() - 1, _bit(a, n)) for n in range(a.size())),
    Op.CTLZ: lambda a: _first_set(a, range(a.size() - 1, -1, -1)),
    Op.CTTZ: lambda a: _first_set(a, range(a.size())),
    Op.BSWAP: lambda a: reduce(z3.Concat, (z3.Extract(n + 7, n, a) for n in range(0, a.size(), 8))),
    Op.BITREVERSE: lambda a: reduce(z3.Concat, (_bit(a, n) for n in range(a.size()))),
    Op.FSHL: lambda a, b, n: z3.Extract(2 * a.size() - 1, a.size(), z3.Concat(a, b) << _turn(n)),
    Op.FSHR: lambda a, b, n: z3.Extract(a.size() - 1, 0, z3.LShR(z3.Concat(a, b), _turn(n))),
    Op.SELECT: lambda condition, a, b: z3.If(condition == 1, a, b),
}


def bit_vector(operator: Op, operands: Sequence[Expression], width: int) -> Expression:
    """The result, of `width` bits. A comparison gives one bit."""
    if operator in PREDICATES:
        return z3.If(PREDICATES[operator](*operands), z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))
    if operator is Op.TRUNC:
        return z3.Extract(width - 1, 0, operands[0])
    if operator in (Op.SEXT, Op.ZEXT):
        extend = z3.SignExt if operator is Op.SEXT else z3.ZeroExt
        return extend(width - operands[0].size(), operands[0])
    return _SAME_WIDTH[operator](*operands)


def term_expression(term: Term, inputs: Sequence[Expression]) -> Expression:
    def step(term: Term, operands: list[Expression]) -> Expression:
        assert term.operator is not None
        return bit_vector(term.operator, operands, term.width)

    return term.evaluate(inputs, z3.BitVecVal, step)
