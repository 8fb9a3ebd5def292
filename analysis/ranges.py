"""Ranges: the least and the greatest signed value of an integer.

This is a domain with its transfer functions, and knows no dialect. Each rule bounds the exact
result; one that then wraps, and so falls in two parts, gives the full range.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ..dialects.interfaces import Operator as Op
from .folding import INTEGER_COMPARISONS, NEGATED, quotient, signed

Bounds = tuple[int, int]


class Range(NamedTuple):
    """Never empty: both ends belong to it."""

    width: int
    low: int
    high: int

    @staticmethod
    @cache
    def full(width: int) -> Range:
        return Range(width, -1 << (width - 1), (1 << (width - 1)) - 1)

    @staticmethod
    def of(number: int, width: int) -> Range:
        return Range.wrapped(number, number, width)

    @staticmethod
    def wrapped(low: int, high: int, width: int) -> Range:
        """What the numbers from `low` to `high` become in `width` bits."""
        start = signed(low, width)
        end = start + high - low
        return Range(width, start, end) if end < 1 << (width - 1) else Range.full(width)

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def unsigned(self) -> Bounds:
        """The least and the greatest value, read as unsigned."""
        modulus = 1 << self.width
        if self.low < 0 <= self.high:
            return 0, modulus - 1
        return self.low % modulus, self.high % modulus

    @property
    def magnitude(self) -> int:
        """The greatest absolute value."""
        return max(-self.low, self.high)

    def allows(self, number: int) -> bool:
        return self.low <= number <= self.high

    def fits(self, width: int) -> bool:
        """Each value is the sign extension of its low `width` bits."""
        return -1 << (width - 1) <= self.low and self.high < 1 << (width - 1)

    def join(self, other: Range) -> Range:
        return Range(self.width, min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: Range) -> Range | None:
        return self.within(other.low, other.high)

    def within(self, low: int, high: int) -> Range | None:
        low, high = max(self.low, low), min(self.high, high)
        return Range(self.width, low, high) if low <= high else None


def _hull(*numbers: int) -> Bounds:
    return min(numbers), max(numbers)


def _multiply(a: Range, b: Range) -> Bounds:
    return _hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high)


def _divide(a: Range, b: Range) -> Bounds | None:
    divisors = [d for d in (b.low, b.high, -1, 1) if d and b.allows(d)]
    return _hull(*(quotient(n, d) for n in (a.low, a.high) for d in divisors)) if divisors else None


def _remainder(a: Range, b: Range) -> Bounds:
    limit = max(b.magnitude - 1, 0)
    return min(max(a.low, -limit), 0), max(min(a.high, limit), 0)


def _unsigned_divide(a: Range, b: Range) -> Bounds:
    (low, high), (least, greatest) = a.unsigned, b.unsigned
    return low // max(greatest, 1), high // max(least, 1)


def _shifted(low: int, high: int, amount: Range, left: bool) -> Bounds | None:
    if amount.low < 0 or amount.high >= amount.width:
        return None
    counts = (amount.low, amount.high)
    return _hull(*(n << count if left else n >> count for n in (low, high) for count in counts))


def _envelope(a: Range, b: Range) -> Bounds:
    """A bitwise result needs no more bits than its operands."""
    size = max(a.high, b.high, ~a.low, ~b.low).bit_length()
    return (0 if min(a.low, b.low) >= 0 else -1 << size), (1 << size) - 1


def _and(a: Range, b: Range) -> Bounds:
    limits = [each.high for each in (a, b) if each.low >= 0]
    return (0, min(limits)) if limits else (_envelope(a, b)[0], max(a.high, b.high))


def _each_end(pick: Callable[[int, int], int], a: Bounds, b: Bounds) -> Bounds:
    return pick(a[0], b[0]), pick(a[1], b[1])


_RULES: dict[Op, Callable[..., Bounds | None]] = {
    Op.ADD: lambda a, b: (a.low + b.low, a.high + b.high),
    Op.SUB: lambda a, b: (a.low - b.high, a.high - b.low),
    Op.MUL: _multiply,
    Op.SDIV: _divide,
    Op.SREM: _remainder,
    Op.UDIV: _unsigned_divide,
    Op.UREM: lambda a, b: (0, min(a.unsigned[1], max(b.unsigned[1] - 1, 0))),
    Op.AND: _and,
    Op.OR: _envelope,
    Op.XOR: _envelope,
    Op.SHL: lambda a, b: _shifted(a.low, a.high, b, left=True),
    Op.ASHR: lambda a, b: _shifted(a.low, a.high, b, left=False),
    Op.LSHR: lambda a, b: _shifted(a.unsigned[0], a.unsigned[1], b, left=False),
    Op.SMIN: lambda a, b: _each_end(min, a[1:], b[1:]),
    Op.SMAX: lambda a, b: _each_end(max, a[1:], b[1:]),
    Op.UMIN: lambda a, b: _each_end(min, a.unsigned, b.unsigned),
    Op.UMAX: lambda a, b: _each_end(max, a.unsigned, b.unsigned),
    Op.ABS: lambda a: (max(a.low, -a.high, 0), a.magnitude),
    Op.TRUNC: lambda a: (a.low, a.high),
    Op.SEXT: lambda a: (a.low, a.high),
    Op.ZEXT: lambda a: a.unsigned,
    Op.SELECT: lambda condition, a, b: a.join(b)[1:],
    **dict.fromkeys((Op.CTPOP, Op.CTLZ, Op.CTTZ), lambda a: (0, a.width)),
}
OPERATORS = frozenset(_RULES) | INTEGER_COMPARISONS


def transfer(
    operator: Op, operands: Sequence[Range], width: int, no_signed_wrap: bool = False
) -> Range:
    """The range of a result of `width` bits. A division by zero has no result."""
    if (rule := _RULES.get(operator)) is not None and (bounds := rule(*operands)) is not None:
        if no_signed_wrap and (exact := Range.full(width).within(*bounds)) is not None:
            return exact
        return Range.wrapped(*bounds, width)
    if operator in INTEGER_COMPARISONS and (answer := decide(operator, *operands)) is not None:
        return Range.of(answer, width)
    return Range.full(width)


def may_wrap(operator: Op, a: Range, b: Range) -> bool:
    """Whether the exact result of `ADD`, `SUB`, `MUL` or `SHL` may not fit the signed type."""
    bounds = _RULES[operator](a, b)
    return bounds is None or not Range(a.width, *bounds).fits(a.width)


def refine(comparison: Op, a: Range, b: Range) -> Range | None:
    """What is left of `a` where `a comparison b` holds, or None if it never does."""
    if comparison is Op.EQ:
        return a.meet(b)
    if comparison is Op.NE:
        return a.within(a.low + (a.low == b.constant), a.high - (a.high == b.constant))
    is_unsigned, below, strict = _ORDERS[comparison]
    if not is_unsigned:
        return a.within(a.low, b.high - strict) if below else a.within(b.low + strict, a.high)
    modulus = 1 << a.width
    low, high = (0, b.unsigned[1] - strict) if below else (b.unsigned[0] + strict, modulus - 1)
    positive, negative = a.within(low, high), a.within(low - modulus, high - modulus)
    return positive.join(negative) if positive and negative else positive or negative


_ORDERS = {
    # comparison: unsigned, the left side is the lesser, strictly so
    Op.SLT: (False, True, 1),
    Op.SLE: (False, True, 0),
    Op.SGT: (False, False, 1),
    Op.SGE: (False, False, 0),
    Op.ULT: (True, True, 1),
    Op.ULE: (True, True, 0),
    Op.UGT: (True, False, 1),
    Op.UGE: (True, False, 0),
}


def decide(comparison: Op, a: Range, b: Range) -> bool | None:
    """The outcome of a comparison, if it is the same for all values."""
    if refine(comparison, a, b) is None:
        return False
    return True if refine(NEGATED[comparison], a, b) is None else None
