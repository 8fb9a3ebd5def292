"""Known bits: which bits of an integer are zero, and which are one, on every run.

This is a domain with its transfer functions, and knows no dialect.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..dialects.interfaces import Operator as Op
from .folding import exact_log2, signed, trailing_zeros


class KnownBits(NamedTuple):
    width: int
    zeros: int = 0
    ones: int = 0

    @staticmethod
    def of(number: int, width: int) -> KnownBits:
        return _masked(width, ~number, number)

    @staticmethod
    def between(low: int, high: int, width: int) -> KnownBits:
        """The leading bits that all numbers from `low` to `high` share."""
        if (low < 0) != (high < 0):
            return KnownBits(width)
        shared = -1 << (low ^ high).bit_length()
        return _masked(width, ~low & shared, low & shared)

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def constant(self) -> int | None:
        """The signed value, if each bit is known."""
        return signed(self.ones, self.width) if self.zeros | self.ones == self.mask else None

    @property
    def trailing_zeros(self) -> int:
        return trailing_zeros(~self.zeros, self.width)

    @property
    def leading_zeros(self) -> int:
        return self.width - (self.mask & ~self.zeros).bit_length()

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest signed value."""
        sign = 1 << (self.width - 1)
        possible = self.mask & ~self.zeros
        low = self.ones | possible & sign
        high = possible & ~sign | self.ones & sign
        return signed(low, self.width), signed(high, self.width)

    def allows(self, number: int) -> bool:
        return not (number & self.zeros or ~number & self.ones)

    def join(self, other: KnownBits) -> KnownBits:
        """What is known of a value that is one or the other."""
        return KnownBits(self.width, self.zeros & other.zeros, self.ones & other.ones)

    def meet(self, other: KnownBits) -> KnownBits | None:
        """What is known of a value that is both, or None if there is none."""
        zeros, ones = self.zeros | other.zeros, self.ones | other.ones
        return None if zeros & ones else KnownBits(self.width, zeros, ones)


def _masked(width: int, zeros: int, ones: int) -> KnownBits:
    mask = (1 << width) - 1
    return KnownBits(width, zeros & mask, ones & mask)


def _inverted(a: KnownBits) -> KnownBits:
    return KnownBits(a.width, a.ones, a.zeros)


def _add(w: int, a: KnownBits, b: KnownBits) -> KnownBits:
    # A bit is known where both operands' are, and the least and greatest sums carry alike.
    least, greatest = a.ones + b.ones, ~a.zeros + ~b.zeros
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest)
    return _masked(w, ~least & known, least & known)


def _multiply(w: int, a: KnownBits, b: KnownBits) -> KnownBits:
    exact_a, exact_b = (trailing_zeros(~(x.zeros | x.ones), w) for x in (a, b))
    exact = min(exact_a + b.trailing_zeros, exact_b + a.trailing_zeros)
    low, product = (1 << exact) - 1, a.ones * b.ones
    return _masked(w, ~product & low, product & low)


def _shift(by_constant: Callable[[int, KnownBits, int], KnownBits]) -> Callable[..., KnownBits]:
    def rule(w: int, a: KnownBits, amount: KnownBits) -> KnownBits:
        greatest = amount.mask & ~amount.zeros
        if greatest >= w:
            return KnownBits(w)
        result = by_constant(w, a, greatest)
        for count in range(amount.ones, greatest):
            if not result.zeros | result.ones:
                break
            if amount.allows(count):
                result = result.join(by_constant(w, a, count))
        return result

    return rule


def _remainder(w: int, a: KnownBits, b: KnownBits) -> KnownBits:
    """A multiple of the divisor is taken away, which leaves the bits below its lowest one."""
    low = (1 << b.trailing_zeros) - 1
    return KnownBits(w, a.zeros & low, a.ones & low)


def _unsigned_remainder(w: int, a: KnownBits, b: KnownBits) -> KnownBits:
    low = _remainder(w, a, b)
    power = exact_log2(b.ones) if b.constant is not None else None
    size = w - max(a.leading_zeros, b.leading_zeros) if power is None else power
    return _masked(w, low.zeros | -1 << size, low.ones)


def _either(w: int, a: KnownBits, b: KnownBits) -> KnownBits:
    return a.join(b)


_RULES: dict[Op, Callable[..., KnownBits]] = {
    Op.AND: lambda w, a, b: KnownBits(w, a.zeros | b.zeros, a.ones & b.ones),
    Op.OR: lambda w, a, b: KnownBits(w, a.zeros & b.zeros, a.ones | b.ones),
    Op.XOR: lambda w, a, b: KnownBits(
        w, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    ),
    Op.ADD: _add,
    Op.SUB: lambda w, a, b: _inverted(_add(w, _inverted(a), b)),
    Op.MUL: _multiply,
    Op.SREM: _remainder,
    Op.UREM: _unsigned_remainder,
    Op.UDIV: lambda w, a, b: _masked(w, -1 << (w - a.leading_zeros), 0),
    Op.SHL: _shift(lambda w, a, n: _masked(w, ~(~a.zeros << n), a.ones << n)),
    Op.LSHR: _shift(lambda w, a, n: _masked(w, (a.zeros | -1 << w) >> n, a.ones >> n)),
    Op.ASHR: _shift(lambda w, a, n: _masked(w, signed(a.zeros, w) >> n, signed(a.ones, w) >> n)),
    Op.TRUNC: lambda w, a: _masked(w, a.zeros, a.ones),
    Op.ZEXT: lambda w, a: _masked(w, a.zeros | -1 << a.width, a.ones),
    Op.SEXT: lambda w, a: _masked(w, signed(a.zeros, a.width), signed(a.ones, a.width)),
    Op.SELECT: lambda w, condition, a, b: a.join(b),
    **dict.fromkeys((Op.SMIN, Op.SMAX, Op.UMIN, Op.UMAX), _either),
}
OPERATORS = frozenset(_RULES)


def transfer(operator: Op, operands: Sequence[KnownBits], width: int) -> KnownBits:
    """What is known of a result of `width` bits. A division by zero has no result."""
    rule = _RULES.get(operator)
    return KnownBits(width) if rule is None else rule(width, *operands)
