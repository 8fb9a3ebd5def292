"""The exact values of RISC-V's F and D instructions, for concrete runs. Proofs do not use them.

Arithmetic is only computed when it rounds to nearest. The tests hold it to QEMU.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from ....analysis.folding import signed

Evaluator = Callable[..., int | None]


class _Format(NamedTuple):
    code: str
    size: int
    digits: int
    least_exponent: int
    canonical_nan: int

    def read(self, bits: int) -> float:
        return struct.unpack(self.code, bits.to_bytes(self.size, "little"))[0]

    def bits(self, value: float) -> int:
        if math.isnan(value):
            return self.canonical_nan
        try:
            return int.from_bytes(struct.pack(self.code, value), "little")
        except OverflowError:
            return self.bits(math.copysign(math.inf, value))

    def rounded(self, exact: Fraction) -> int:
        """Of a number that is not zero. Going through a double would round it twice."""
        size = abs(exact)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        unit = max(exponent, self.least_exponent) - self.digits + 1
        try:
            value = math.ldexp(round(size / Fraction(2) ** unit), unit)
        except OverflowError:
            value = math.inf
        return self.bits(value if exact > 0 else -value)


_FORMATS = {
    "s": _Format("<f", 4, 24, -126, 0x7FC0_0000),
    "d": _Format("<d", 8, 53, -1022, 0x7FF8 << 48),
}
_INTEGERS = {
    "w": range(-(1 << 31), 1 << 31),
    "wu": range(1 << 32),
    "l": range(-(1 << 63), 1 << 63),
    "lu": range(1 << 64),
}
_TO_INTEGER: dict[int, Callable[[float], int]] = {
    0: round,
    1: math.trunc,
    2: math.floor,
    3: math.ceil,
    4: lambda x: math.trunc(Fraction(x) + Fraction(1 if x > 0 else -1, 2)),
}


def _divide(a: float, b: float) -> float:
    if b:
        return a / b
    return math.nan if a == 0 or math.isnan(a) else math.copysign(math.inf, a) * math.copysign(1, b)


def _extreme(pick: Callable[..., float]) -> Callable[[float, float], float]:
    def extreme(a: float, b: float) -> float:
        numbers = [each for each in (a, b) if not math.isnan(each)]
        return pick(numbers, key=lambda each: (each, math.copysign(1, each)), default=math.nan)

    return extreme


# A double has over twice a float's digits, so rounding these twice gives what rounding once does.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "fsqrt": lambda a: math.nan if a < 0 else math.sqrt(a),
}
_EXTREMES = {"fmin": _extreme(min), "fmax": _extreme(max)}
_COMPARISONS = {"feq": operator.eq, "flt": operator.lt, "fle": operator.le}
_FUSED = {"fmadd": (1, 1), "fmsub": (1, -1), "fnmsub": (-1, 1), "fnmadd": (-1, -1)}
"""The signs of the product and of the addend."""


def _fused(format_: _Format, a: float, b: float, c: float) -> int:
    if not (math.isfinite(a) and math.isfinite(b)):
        return format_.bits(a * b + c)
    if not math.isfinite(c):
        return format_.bits(c)
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return format_.rounded(exact) if exact else format_.bits(a * b + c if c == 0 else 0.0)


def _to_integer(value: float, mode: int, limits: range) -> int | None:
    if not math.isfinite(value):
        return limits.start if value < 0 else limits.stop - 1
    if mode not in _TO_INTEGER:
        return None
    return min(max(_TO_INTEGER[mode](value), limits.start), limits.stop - 1)


def _to_nearest(evaluate: Callable[..., int]) -> Evaluator:
    return lambda *numbers: evaluate(*numbers[:-1]) if numbers[-1] == 0 else None


def _conversion(result: str, source: str) -> Evaluator | None:
    if result in _INTEGERS and source in _FORMATS:
        return lambda bits, mode: _to_integer(_FORMATS[source].read(bits), mode, _INTEGERS[result])
    if (format_ := _FORMATS.get(result)) is None:
        return None
    if source in _FORMATS:
        return _to_nearest(lambda bits: format_.bits(_FORMATS[source].read(bits)))
    if source not in _INTEGERS:
        return None

    def from_integer(bits: int) -> int:
        number = bits if source.endswith("u") else signed(bits, 32 if source == "w" else 64)
        return format_.rounded(Fraction(number)) if number else 0

    return _to_nearest(from_integer)


@cache
def evaluator(name: str) -> Evaluator | None:
    """For an op's name without its dialect. It takes the sources, and the mode if there is one."""
    operation, *kinds = name.split("_")
    if operation == "fcvt":
        return _conversion(*kinds)
    if not kinds or (format_ := _FORMATS.get(kinds[0])) is None:
        return None
    read = format_.read
    if operation in _ARITHMETIC:
        return _to_nearest(lambda *bits: format_.bits(_ARITHMETIC[operation](*map(read, bits))))
    if operation in _EXTREMES:
        return lambda a, b: format_.bits(_EXTREMES[operation](read(a), read(b)))
    if operation in _COMPARISONS:
        return lambda a, b: int(_COMPARISONS[operation](read(a), read(b)))
    if operation in _FUSED:
        product, addend = _FUSED[operation]
        return _to_nearest(
            lambda a, b, c: _fused(format_, product * read(a), read(b), addend * read(c))
        )
    return None
