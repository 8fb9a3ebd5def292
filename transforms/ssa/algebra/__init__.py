"""The rules of `ssa-simplify`. The first that applies wins, and none makes the code longer."""

from . import arithmetic, bitwise, casts, comparisons, floats, selects

RULES = [
    *arithmetic.RULES,
    *bitwise.RULES,
    *casts.RULES,
    *comparisons.RULES,
    *selects.RULES,
    *floats.RULES,
]
