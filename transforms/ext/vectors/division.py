"""Division of every lane by one constant, with shifts and the high half of a product."""

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ....analysis.folding import exact_log2, signed, unsigned
from ....analysis.terms import Term
from ....dialects.interfaces import Operator
from ...ssa.divide import reciprocal

DIVISIONS = (llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp)


def divided(kind: type[Operation], x: Term, divisor: Term) -> Term:
    """The divisor is a constant, and not zero."""
    number = divisor.number
    if kind in (llvm.UDivOp, llvm.URemOp):
        size = unsigned(number, x.width)
        if kind is llvm.URemOp and exact_log2(size) is not None:
            return x & size - 1
        quotient = _unsigned_quotient(x, size)
    else:
        quotient = _signed_quotient(x, abs(number))
        quotient = x.like(0) - quotient if number < 0 else quotient
    return quotient if kind in (llvm.SDivOp, llvm.UDivOp) else x - quotient * divisor


def _unsigned_quotient(x: Term, size: int) -> Term:
    if (power := exact_log2(size)) is not None:
        return x >> power
    multiplier, shift = reciprocal(size, 0, (1 << x.width) - 1, x.width)
    high = x.apply(Operator.UMULH, signed(multiplier, x.width))
    if not multiplier >> x.width:
        return high >> shift - x.width
    # The multiplier has one bit too many: add `x` for it, halving so that the sum fits.
    return ((x - high >> 1) + high) >> shift - x.width - 1


def _signed_quotient(x: Term, size: int) -> Term:
    top = x.width - 1
    if size == 1:
        return x
    if (power := exact_log2(size)) is not None:
        return (x + (x.ashr(top) >> x.width - power)).ashr(power)
    multiplier, shift = reciprocal(size, -(1 << top), (1 << top) - 1, x.width)
    high = x.apply(Operator.SMULH, signed(multiplier, x.width))
    if multiplier >> top:  # It was read as negative.
        high = high + x
    return high.ashr(shift - x.width) + (x >> top)
