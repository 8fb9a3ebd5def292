"""The functions of `math.h` on constants, correctly rounded, as GCC folds them.

The host's library is not asked: its last bit differs from one machine to the next. Each value is
worked out in decimal, with far more digits than a float has, and rounded once.
"""

import decimal
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import copysign
from typing import NamedTuple

_DIGITS = 100
_DOUBT = Fraction(1, 10**60)
"""A bound on the relative error of a value that is not exact."""
_ONE, _TWO = Decimal(1), Decimal(2)


class FloatFormat(NamedTuple):
    precision: int
    highest_exponent: int


SINGLE, DOUBLE = FloatFormat(24, 127), FloatFormat(53, 1023)


def _series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """Term n is `ratio(n)` times the one before it."""
    total = term = first
    for n in count(1):
        term *= ratio(n)
        if total + term == total:
            break
        total += term
    return total


def _atan(x: Decimal) -> Decimal:
    if abs(x) > Decimal("0.1"):
        return 2 * _atan(x / (1 + (1 + x * x).sqrt()))
    return _series(x, lambda n: -x * x * (2 * n - 1) / (2 * n + 1))


def _pi() -> Decimal:
    return 4 * _atan(_ONE)


def _atan2(y: Decimal, x: Decimal) -> Decimal:
    if not x and y:
        return (_pi() / 2).copy_sign(y)
    return _atan(y / x) + _pi().copy_sign(y) if x < 0 else _atan(y / x)


def _sin(x: Decimal) -> Decimal:
    x = x.remainder_near(2 * _pi())
    return _series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def _cos(x: Decimal) -> Decimal:
    return _sin(x + _pi() / 2)


def _whole(rounding: str) -> Callable[[Decimal], Decimal]:
    return lambda x: x.to_integral_value(rounding)


def _odd(function: Callable[[Decimal], Decimal]) -> Callable[[Decimal], Decimal]:
    """f(-x) is -f(x), also for a zero."""
    return lambda x: function(x.copy_abs()).copy_sign(x)


_OF_ONE: dict[str, Callable[[Decimal], Decimal]] = {
    "floor": _whole(decimal.ROUND_FLOOR),
    "ceil": _whole(decimal.ROUND_CEILING),
    "trunc": _whole(decimal.ROUND_DOWN),
    "round": _whole(decimal.ROUND_HALF_UP),
    "rint": _whole(decimal.ROUND_HALF_EVEN),
    "sqrt": Decimal.sqrt,
    "cbrt": _odd(lambda x: x ** (_ONE / 3)),
    "exp": Decimal.exp,
    "exp2": lambda x: _TWO**x,
    "expm1": lambda x: x.exp() - 1 if x else x,
    "log": Decimal.ln,
    "log2": lambda x: x.ln() / _TWO.ln(),
    "log10": Decimal.log10,
    "log1p": lambda x: (1 + x).ln() if x else x,
    "sin": lambda x: _sin(x) if x else x,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x) if x else x,
    "asin": lambda x: _atan2(x, (1 - x * x).sqrt()),
    "acos": lambda x: _atan2((1 - x * x).sqrt(), x),
    "atan": _atan,
    "sinh": _odd(lambda x: (x.exp() - (-x).exp()) / 2),
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": _odd(lambda x: ((2 * x).exp() - 1) / ((2 * x).exp() + 1)),
    "asinh": _odd(lambda x: (x + (x * x + 1).sqrt()).ln()),
    "acosh": lambda x: (x + (x * x - 1).sqrt()).ln(),
    "atanh": _odd(lambda x: ((1 + x) / (1 - x)).ln() / 2),
}
_OF_TWO: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "pow": lambda x, y: x**y,
    "atan2": _atan2,
    "hypot": lambda x, y: (x * x + y * y).sqrt(),
    "fmod": lambda x, y: x % y,
    "remainder": Decimal.remainder_near,
    "fdim": lambda x, y: x - y if x > y else Decimal(0),
    "fmin": Decimal.min,
    "fmax": Decimal.max,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {**_OF_ONE, **_OF_TWO, "fma": Decimal.fma}

ARITIES = dict.fromkeys(_OF_ONE, 1) | dict.fromkeys(_OF_TWO, 2) | {"fma": 3}
"""The functions that we know, by the names of their forms for `double`."""
TO_INTEGER = {"lround": "round", "llround": "round", "lrint": "rint", "llrint": "rint"}
"""These give what another does, as a 64-bit integer."""


def is_known(symbol: str) -> bool:
    name = symbol.removesuffix("f")
    return name in ARITIES or name in TO_INTEGER


def evaluate(name: str, arguments: Sequence[float], format_: FloatFormat) -> float | None:
    """None unless all is finite and the result is normal or zero, for the rest may set `errno`."""
    numbers = [Decimal(each) for each in arguments]
    if not all(each.is_finite() for each in numbers):
        return None
    # A very large or very small argument makes digits cancel.
    digits = _DIGITS + 2 * max(abs(each.adjusted()) for each in numbers)
    traps = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow]
    with decimal.localcontext(decimal.Context(digits, Emin=-9999, Emax=9999, traps=traps)) as own:
        try:
            value = _FUNCTIONS[name](*numbers)
        except decimal.DecimalException:
            return None
        doubt = _DOUBT if own.flags[decimal.Inexact] else 0
    if not value.is_finite():
        return None
    magnitude = abs(Fraction(value))
    low, high = (_nearest(magnitude * (1 + error), format_) for error in (-doubt, doubt))
    if low is None or low != high:
        return None
    return copysign(low, -1 if value.is_signed() else 1)


def _nearest(magnitude: Fraction, format_: FloatFormat) -> float | None:
    if not magnitude:
        return 0.0
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    if magnitude < Fraction(2) ** exponent:
        exponent -= 1
    if not -format_.highest_exponent < exponent < format_.highest_exponent:
        return None
    unit = Fraction(2) ** (exponent + 1 - format_.precision)
    return float(round(magnitude / unit) * unit)
