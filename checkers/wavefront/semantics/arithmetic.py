"""IEEE arithmetic on Python's floats, where Python itself would raise or would round twice.

An `f32` or `f16` result is worked out as a double and rounded when it is encoded. For a sum,
a product, a quotient or a root, that gives the correctly rounded result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import copysign, inf, isfinite, isnan, nan

from ..values import ones
from .formats import F64, Float, Integer

_PI_BITS = 1201


def narrow_fma(a: float, b: float, c: float) -> float:
    """For operands of at most 32 bits, whose product is exact. An inexact sum is made odd, so that
    it never looks like a tie to the rounding that follows."""
    product = a * b
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    if error and isfinite(total) and not total / math.ulp(total) % 2:
        return math.nextafter(total, copysign(inf, error))
    return total


def double_fma(a: float, b: float, c: float, scale: int = 0) -> float:
    """`(a * b + c) * 2 ** scale`, rounded once."""
    if not (isfinite(a) and isfinite(b)):
        return a * b + c
    if not isfinite(c):
        return c
    exact = (Fraction(a) * Fraction(b) + Fraction(c)) * Fraction(2) ** scale
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return inf if exact > 0 else -inf


def fma_of(format_: Float) -> Callable[[float, float, float], float]:
    return double_fma if format_ is F64 else narrow_fma


def reciprocal(a: float) -> float:
    return 1 / a if a else copysign(inf, a)


def root(a: float) -> float:
    return nan if a < 0 else math.sqrt(a)


def exp2(a: float) -> float:
    return inf if a >= 1024 else math.exp2(a)


def log2(a: float) -> float:
    if a == 0:
        return -inf
    return nan if a < 0 else math.log2(a)


def sine_of_turns(a: float) -> float:
    if not isfinite(a):
        return nan
    a = math.fmod(a, 1)
    halves = round(2 * a)
    sine = math.sin(math.tau * (a - halves / 2))
    return 0.0 - sine if halves % 2 else sine


def cosine_of_turns(a: float) -> float:
    return sine_of_turns(0.25 - abs(math.remainder(a, 1))) if isfinite(a) else nan


@cache
def _two_over_pi() -> int:
    """Its first `_PI_BITS` bits, by Machin's formula."""
    unit = 1 << _PI_BITS + 64

    def arccot(n: int) -> int:
        return sum((-1) ** k * (unit // n ** (2 * k + 1) // (2 * k + 1)) for k in range(300))

    return (2 * unit << _PI_BITS) // (16 * arccot(5) - 4 * arccot(239))


def segment_of_two_over_pi(a: float, segment: int) -> float:
    """53 bits of it, counted from those that still matter to the fraction of a product with `a`."""
    exponent = F64.exponent(a) if isfinite(a) else 2047
    skipped = 53 * segment + max(exponent - 1077, 0)
    bits = _two_over_pi() << skipped >> _PI_BITS - 53 & ones(53)
    return math.ldexp(bits, -53 - skipped + (128 if exponent >= 1968 else 0))


def ldexp(a: float, exponent: int) -> float:
    try:
        return math.ldexp(a, exponent)
    except OverflowError:
        return copysign(inf, a)


def integral(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: copysign(to_integer(a), a) if isfinite(a) else a


def fractional_part(format_: Float, a: float) -> float:
    below_one = 1 - math.ldexp(1, -1 - format_.fraction_bits)
    return min(a - math.floor(a), below_one) if isfinite(a) else nan


def saturated(format_: Integer, a: float) -> int:
    return 0 if isnan(a) else int(min(max(a, format_.lowest), format_.highest))


def _with_signed_zero(a: float) -> tuple[float, float]:
    return a, copysign(1, a)


def min_number(*operands: float) -> float:
    """This and the next pass over a NaN. The two after them give it."""
    return min((a for a in operands if a == a), key=_with_signed_zero, default=nan)


def max_number(*operands: float) -> float:
    return max((a for a in operands if a == a), key=_with_signed_zero, default=nan)


def minimum(*operands: float) -> float:
    return nan if any(map(isnan, operands)) else min_number(*operands)


def maximum(*operands: float) -> float:
    return nan if any(map(isnan, operands)) else max_number(*operands)


def median(*operands: float) -> float:
    if any(map(isnan, operands)):
        return min_number(*operands)
    return sorted(operands, key=_with_signed_zero)[1]


def class_of(format_: Float, value: int) -> int:
    """0 and 1 are signalling and quiet NaNs. Then the classes rise from -inf to +inf."""
    fraction = value & ones(format_.fraction_bits)
    exponent = (value & ones(format_.bits - 1)) >> format_.fraction_bits
    if exponent > 2 * format_.bias:
        if fraction:
            return fraction >> format_.fraction_bits - 1
        magnitude = 3
    elif exponent:
        magnitude = 2
    else:
        magnitude = 1 if fraction else 0
    return 5 - magnitude if value >> format_.bits - 1 else 6 + magnitude


class Division:
    """The three instructions around the Newton-Raphson steps of a division.

    The manuals' pseudocode does not undo its own scaling. Where this differs from it, as marked,
    the sequence that LLVM emits gives the IEEE quotient, which the tests check.
    """

    def __init__(self, format_: Float) -> None:
        self.format = format_
        self.shift, self.huge, self.tiny = (128, 768, 53) if format_ is F64 else (64, 96, 23)

    def scale(self, value: float, denominator: float, numerator: float) -> tuple[float, bool]:
        """`value` is one of the other two. Also gives whether the quotient will come out scaled."""
        if not all(each and isfinite(each) for each in (denominator, numerator)):
            return nan, False
        exponent, smallest = self.format.exponent, self.format.smallest_normal
        up, down = ldexp(value, self.shift), ldexp(value, -self.shift)
        is_quotient_denormal = abs(numerator / denominator) < smallest
        if exponent(numerator) - exponent(denominator) >= self.huge:
            return up if value == denominator else value, True
        if abs(denominator) < smallest:
            return up, False
        if abs(1 / denominator) < smallest:
            if is_quotient_denormal:  # The manuals scale up here.
                return down if value == denominator else value, True
            return down, False
        if is_quotient_denormal:
            return up if value == numerator else value, True
        return up if exponent(numerator) <= self.tiny else value, False

    def fmas(self, a: float, b: float, quotient: float, is_scaled: int) -> float:
        shift = 0
        if is_scaled:  # The manuals have one factor for both directions.
            shift = self.shift if abs(quotient) >= 1 else -self.shift
        if self.format is F64:
            return double_fma(a, b, quotient, shift)
        return ldexp(narrow_fma(a, b, quotient), shift)

    def fix_up(self, quotient: float, denominator: float, numerator: float) -> float:
        sign = copysign(1, denominator) * copysign(1, numerator)
        if not all(each and isfinite(each) for each in (denominator, numerator)):
            return numerator / denominator if denominator else numerator * reciprocal(denominator)
        difference = self.format.exponent(numerator) - self.format.exponent(denominator)
        if difference < -self.format.bias - self.format.fraction_bits:
            return sign * 0.0
        # The manuals test the denominator for this overflow.
        return copysign(quotient if isfinite(quotient) else inf, sign)
