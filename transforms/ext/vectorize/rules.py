"""Minima and maxima that are written as choices, so that a reduction shows as one."""

from ....rewriting.rules import *

_is_number = bits(x) > 1

EXTREMA = [
    rule("lesser-is-minimum", select(slt(x, y), x, y), smin(x, y), when=_is_number),
    rule("lesser-or-equal-is-minimum", select(sle(x, y), x, y), smin(x, y), when=_is_number),
    rule("not-greater-is-minimum", select(sgt(x, y), y, x), smin(y, x), when=_is_number),
    rule("not-greater-or-equal-is-minimum", select(sge(x, y), y, x), smin(y, x), when=_is_number),
    rule("greater-is-maximum", select(sgt(x, y), x, y), smax(x, y), when=_is_number),
    rule("greater-or-equal-is-maximum", select(sge(x, y), x, y), smax(x, y), when=_is_number),
    rule("not-lesser-is-maximum", select(slt(x, y), y, x), smax(y, x), when=_is_number),
    rule("not-lesser-or-equal-is-maximum", select(sle(x, y), y, x), smax(y, x), when=_is_number),
]
