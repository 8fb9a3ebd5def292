"""The rules of `ssa-simplify`, by operator.

A rule gets a builder that stands before the op, then the op's operands, and returns the value that
replaces the op, or None. No rule makes the code longer. A constant operand is on the right wherever
the operator allows, and a rule in `WITH_CONSTANT` gets it as a number.
"""

from . import arithmetic, bitwise, casts, comparisons, floats
from .tables import GENERAL, WITH_CONSTANT

__all__ = ["GENERAL", "WITH_CONSTANT", "arithmetic", "bitwise", "casts", "comparisons", "floats"]
