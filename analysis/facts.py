"""A range and known bits together, each sharpening the other. This knows no dialect."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ..dialects.interfaces import Operator as Op
from . import bits, ranges
from .bits import KnownBits
from .ranges import Range


class Facts(NamedTuple):
    range: Range
    bits: KnownBits

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(number: int, width: int) -> Facts:
        return Facts(Range.of(number, width), KnownBits.of(number, width))

    @staticmethod
    @lru_cache(maxsize=256)
    def unknown(width: int) -> Facts:
        return Facts(Range.full(width), KnownBits(width))

    def join(self, other: Facts) -> Facts:
        if self is other:
            return self
        return Facts(self.range.join(other.range), self.bits.join(other.bits))


def combined(range_: Range | None, known: KnownBits | None) -> Facts | None:
    """Each of the two sharpened by the other, or None if no value fits both."""
    if range_ is None or known is None:
        return None
    if known.zeros | known.ones and (range_ := range_.within(*known.bounds)) is None:
        return None
    known = known.meet(KnownBits.between(range_.low, range_.high, range_.width))
    return None if known is None else Facts(range_, known)


@lru_cache(maxsize=1 << 14)
def result_of(operator: Op, width: int, exact: bool, *operands: Facts) -> Facts | None:
    """What an operator gives. With `exact`, it is known not to overflow its signed type."""
    if operator is Op.SELECT and (choice := operands[0].range.constant) is not None:
        return operands[1 if choice else 2]
    if operator in (Op.EQ, Op.NE) and operands[0].bits.meet(operands[1].bits) is None:
        return Facts.of(operator is Op.NE, width)
    range_ = ranges.transfer(operator, [each.range for each in operands], width, exact)
    return combined(range_, bits.transfer(operator, [each.bits for each in operands], width))


@lru_cache(maxsize=1 << 14)
def narrowed(comparison: Op, value: Facts, other: Facts) -> Facts | None:
    """What is left of `value` where `value comparison other` holds."""
    known = value.bits.meet(other.bits) if comparison is Op.EQ else value.bits
    return combined(ranges.refine(comparison, value.range, other.range), known)
