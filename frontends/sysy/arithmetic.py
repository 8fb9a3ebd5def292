"""SysY's operators on constants: integers wrap at 32 bits and floats are single precision."""

import math
import operator
import struct
from collections.abc import Callable

_SINGLE = struct.Struct("f")
INT_MIN, INT_MAX = -(1 << 31), (1 << 31) - 1

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_RING = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def wrap(value: int) -> int:
    return (value - INT_MIN) % (1 << 32) + INT_MIN


def to_single(value: float) -> float:
    try:
        return _SINGLE.unpack(_SINGLE.pack(value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)


def to_int(value: float) -> int:
    """Toward zero. C leaves what is out of range undefined; here it saturates."""
    return 0 if math.isnan(value) else int(min(max(value, INT_MIN), INT_MAX))


def evaluate(symbol: str, lhs: int | float, rhs: int | float) -> int | float | None:
    """One arithmetic operator on numbers of one type. None for an integer division by zero."""
    if isinstance(lhs, int) and isinstance(rhs, int):
        if symbol in _RING:
            return wrap(_RING[symbol](lhs, rhs))
        if not rhs:
            return None
        quotient = abs(lhs) // abs(rhs) * (-1 if (lhs < 0) != (rhs < 0) else 1)
        return wrap(quotient if symbol == "/" else lhs - quotient * rhs)
    # A double has over twice a single's precision, so rounding twice gives the same answer.
    if symbol in _RING:
        return to_single(_RING[symbol](lhs, rhs))
    return to_single(lhs / rhs) if rhs else lhs * math.copysign(math.inf, rhs)
