"""Minima and maxima that are written as choices, so that a reduction shows as one."""

from functools import partial

from ....rewriting.rules import *

_rule = partial(rule, when=bits(x) > 1)

EXTREMA = [
    _rule("lesser-is-minimum", select(slt(x, y), x, y), smin(x, y)),
    _rule("lesser-or-equal-is-minimum", select(sle(x, y), x, y), smin(x, y)),
    _rule("not-greater-is-minimum", select(sgt(x, y), y, x), smin(y, x)),
    _rule("not-greater-or-equal-is-minimum", select(sge(x, y), y, x), smin(y, x)),
    _rule("greater-is-maximum", select(sgt(x, y), x, y), smax(x, y)),
    _rule("greater-or-equal-is-maximum", select(sge(x, y), x, y), smax(x, y)),
    _rule("not-lesser-is-maximum", select(slt(x, y), y, x), smax(y, x)),
    _rule("not-lesser-or-equal-is-maximum", select(sle(x, y), y, x), smax(y, x)),
    _rule("below-is-minimum", select(ult(x, y), x, y), umin(x, y)),
    _rule("below-or-equal-is-minimum", select(ule(x, y), x, y), umin(x, y)),
    _rule("not-above-is-minimum", select(ugt(x, y), y, x), umin(y, x)),
    _rule("not-above-or-equal-is-minimum", select(uge(x, y), y, x), umin(y, x)),
    _rule("above-is-maximum", select(ugt(x, y), x, y), umax(x, y)),
    _rule("above-or-equal-is-maximum", select(uge(x, y), x, y), umax(x, y)),
    _rule("not-below-is-maximum", select(ult(x, y), y, x), umax(y, x)),
    _rule("not-below-or-equal-is-maximum", select(ule(x, y), y, x), umax(y, x)),
]

# C compares bytes and shorts as `int`.
for _name, _extend, _least, _greatest in (("sext", sext, smin, smax), ("zext", zext, umin, umax)):
    _wide = (_extend(x), _extend(y))
    EXTREMA += [
        _rule(f"lesser-{_name}-is-minimum", select(slt(*_wide), x, y), _least(x, y)),
        _rule(f"not-greater-{_name}-is-minimum", select(sgt(*_wide), y, x), _least(y, x)),
        _rule(f"greater-{_name}-is-maximum", select(sgt(*_wide), x, y), _greatest(x, y)),
        _rule(f"not-lesser-{_name}-is-maximum", select(slt(*_wide), y, x), _greatest(y, x)),
        _rule(f"minimum-of-{_name}", trunc(smin(*_wide)), _least(x, y)),
        _rule(f"maximum-of-{_name}", trunc(smax(*_wide)), _greatest(x, y)),
    ]
