"""The rules of `ssa-simplify`. The first that applies wins, and none makes the code longer."""

from . import arithmetic, bitwise, casts, comparisons, floats, intervals, selects

RULES = [
    *arithmetic.RULES,
    *bitwise.RULES,
    *casts.RULES,
    *comparisons.RULES,
    *intervals.RULES,
    *selects.RULES,
    *floats.RULES,
]
