"""Division by a constant as a multiplication by its reciprocal.

With m = ceil(2^s / d) and e = m * d - 2^s, the product x * m exceeds x * 2^s / d by x * e / d. So
x * m >> s is exactly x / d for each 0 <= x with x * e < 2^s. For a negative x the same shift gives
one less than the quotient, which rounds toward zero. The least such s is found for the range that
x really has, since a smaller m is cheaper to load and less often overflows.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import ops_in
from ...analysis.folding import exact_log2, trailing_zeros, unsigned
from ...analysis.integers import IntegerFacts
from ...analysis.ranges import Range
from ...dialects.interfaces import Inexpressible, integer_of, integer_type, operator_of, width_of
from ...dialects.interfaces import Operator as Op
from ...ir import successors_of, users_of
from .edit.builder import Builder
from .edit.ops import erase_if_dead, replace_uses, set_operand
from .range_pass import RangePass

_DIVISIONS = (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM)
_WORD = 64


@dataclass(frozen=True)
class DividePass(RangePass):
    """Replace division and remainder by a constant with shifts and multiplications.

    With `multiply=false`, only the forms without a multiplication are used. With
    `negative=false`, so it is for a dividend that may be negative, whose form is the longest.
    """

    name = "ssa-divide"

    multiply: bool = True
    negative: bool = True

    def wants(self, function: Operation) -> bool:
        return any(map(_divides_by_constant, ops_in(function.regions[0])))

    def run(self, function: Operation, facts: IntegerFacts) -> None:
        region = function.regions[0]
        builder = Builder(region)
        for op in filter(_divides_by_constant, list(ops_in(region))):
            known = facts.operands(op)
            bounds = known[0].range if known else Range.full(width_of(op.results[0].type) or 1)
            with suppress(Inexpressible):
                if (value := self._expand(op, bounds, builder.before(op))) is not None:
                    replace_uses(op.results[0], value)
                    erase_if_dead(op.results)

    def _expand(self, op: Operation, bounds: Range, b: Builder) -> SSAValue | None:
        operator, x = operator_of(op), op.operands[0]
        is_signed, is_remainder = operator in (Op.SDIV, Op.SREM), operator in (Op.SREM, Op.UREM)
        divisor = integer_of(op.operands[1]) or 0
        size = abs(divisor) if is_signed else unsigned(divisor, bounds.width)
        low, high = (bounds.low, bounds.high) if is_signed else bounds.unsigned
        if size < 2 or (is_signed and divisor == Range.full(bounds.width).low):
            return None
        if is_remainder and (short := _short_remainder(op, size, low, high, b)) is not None:
            return short
        if (power := exact_log2(size)) is not None:
            shifted = x if low >= 0 else _biased(x, power, b)
            if is_remainder:
                return b.compute(Op.SUB, x, b.compute(Op.AND, shifted, -size))
            quotient = b.compute(Op.ASHR if is_signed else Op.LSHR, shifted, power)
        elif not self.multiply or (low < 0 and not self.negative):
            return None
        elif is_remainder and low >= 0 and size <= high < min(2 * size, 1 << (bounds.width - 1)):
            reduced = b.compute(Op.SUB, x, size)
            return b.compute(Op.SELECT, b.compute(Op.SLT, reduced, 0), x, reduced)
        else:
            quotient = _by_reciprocal(x, size, low, high, b)
        if is_remainder:
            return b.compute(Op.SUB, x, b.compute(Op.MUL, quotient, size))
        return b.compute(Op.SUB, 0, quotient) if is_signed and divisor < 0 else quotient


def _divides_by_constant(op: Operation) -> bool:
    if operator_of(op) not in _DIVISIONS or successors_of(op) or not integer_of(op.operands[1]):
        return False
    return 1 < (width_of(op.results[0].type) or 0) <= _WORD


def _short_remainder(op: Operation, size: int, low: int, high: int, b: Builder) -> SSAValue | None:
    x, (result,) = op.operands[0], op.results
    if exact_log2(size) is None:
        return None
    if low >= 0:
        return b.compute(Op.AND, x, size - 1)
    users = users_of(result)
    if any(operator_of(user) not in (Op.EQ, Op.NE) for user in users):
        return None
    compared = [integer_of(user.operands[1]) for user in users]
    if all(number == 0 for number in compared):
        return b.compute(Op.AND, x, size - 1)
    if all(number is not None and number >= 0 for number in compared):
        # A positive remainder needs a positive dividend, so its test keeps the sign bit.
        for user, number in zip(users, compared, strict=True):
            if number == 0:
                set_operand(user, 0, b.compute(Op.AND, x, size - 1))
        return b.compute(Op.AND, x, 1 << ((width_of(x.type) or 1) - 1) | size - 1)
    return None


def _biased(x: SSAValue, power: int, b: Builder) -> SSAValue:
    """A negative `x` raised by 2^power - 1, so that a shift rounds it toward zero."""
    width = width_of(x.type) or 1
    sign = x if power == 1 else b.compute(Op.ASHR, x, width - 1)
    return b.compute(Op.ADD, x, b.compute(Op.LSHR, sign, width - power))


def _reciprocal(divisor: int, low: int, high: int, least_shift: int = 0) -> tuple[int, int]:
    """The multiplier and the shift that divide each number from `low` to `high`."""
    for shift in count(least_shift):
        multiplier = -(-(1 << shift) // divisor)
        error = multiplier * divisor - (1 << shift)
        if high * error < 1 << shift and -low * error <= 1 << shift:
            return multiplier, shift
    raise AssertionError


def _by_reciprocal(x: SSAValue, divisor: int, low: int, high: int, b: Builder) -> SSAValue:
    width, word = width_of(x.type) or 1, integer_type(_WORD)
    magnitude = max(-low, high)
    multiplier, shift = _reciprocal(divisor, low, high)
    is_small = high < 1 << (width - 1)
    wide = b.resize(x, word, Op.SEXT if is_small else Op.ZEXT)
    if magnitude * multiplier < 1 << (_WORD - (low < 0)) and shift < _WORD:
        product = b.compute(Op.MUL, wide, multiplier)
        quotient = b.compute(Op.ASHR if low < 0 else Op.LSHR, product, shift)
    elif low < 0:
        multiplier, shift = _reciprocal(divisor, low, high, _WORD)
        product = b.compute(Op.SMULH, wide, multiplier)
        if multiplier >> (_WORD - 1):  # It was read as negative, which took 2^64 from it.
            product = b.compute(Op.ADD, product, wide)
        quotient = b.compute(Op.ASHR, product, shift - _WORD)
    else:
        quotient = _by_wide_reciprocal(wide, divisor, high, b)
    quotient = b.resize(quotient, x.type, Op.SEXT)
    return b.compute(Op.SUB, quotient, b.compute(Op.ASHR, x, width - 1)) if low < 0 else quotient


def _by_wide_reciprocal(x: SSAValue, divisor: int, high: int, b: Builder) -> SSAValue:
    multiplier, shift = _reciprocal(divisor, 0, high, _WORD)
    if not multiplier >> _WORD:
        return b.compute(Op.LSHR, b.compute(Op.UMULH, x, multiplier), shift - _WORD)
    if zeros := trailing_zeros(divisor, _WORD):
        return _by_wide_reciprocal(b.compute(Op.LSHR, x, zeros), divisor >> zeros, high >> zeros, b)
    # The multiplier has 65 bits: add `x` for the top one, halving so that the sum fits.
    product = b.compute(Op.UMULH, x, multiplier)
    half = b.compute(Op.LSHR, b.compute(Op.SUB, x, product), 1)
    return b.compute(Op.LSHR, b.compute(Op.ADD, half, product), shift - _WORD - 1)
