"""The few identities that hold for every float, signed zeros and infinities included."""

import math

from ....rewriting.rules import *

_SAFE_EXPONENTS = range(-12, 13)
"""Powers of two that are normal, and whose reciprocals are, in every float type."""


def _exact_reciprocal(number: float) -> float | None:
    fraction, exponent = math.frexp(number)
    return 1 / number if abs(fraction) == 0.5 and exponent in _SAFE_EXPONENTS else None


RULES = [
    rule("fadd-negative-zero", fadd(x, -0.0), x),
    rule("fsub-zero", fsub(x, 0.0), x),
    rule("fadd-negation", fadd(x, fneg(y)), fsub(x, y)),
    rule("fsub-negation", fsub(x, fneg(y)), fadd(x, y)),
    rule("fmul-one", fmul(x, 1.0), x),
    rule("fmul-two", fmul(x, 2.0), fadd(x, x)),
    rule("fdiv-power", fdiv(x, c), fmul(x, computed(_exact_reciprocal, c))),
    rule("fneg-twice", fneg(fneg(x)), x),
]
