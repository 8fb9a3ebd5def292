"""`exp`, `log` and `tanh` as arithmetic on whole vectors, for a program that allows it with `afn`.

Each takes its argument to a short interval, where a polynomial serves. The coefficients are those
of the Taylor series, economised by Chebyshev's polynomials, which spreads the error evenly.
Infinities, NaNs, zeros and subnormal numbers come out as they do from the C library.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation

from ....dialects import ext
from ....dialects.ext import Intrinsic
from ....dialects.ext.expressions import Expression, Operand
from ....dialects.ext.fast_math import flags_of, permit
from ....dialects.ext.lanes import bits_of, lane_type
from ....rewriting import Pattern, Rewriter
from ..emitter import PatternEmitter
from ..library import c_name
from .unit import VectorUnit

_LN2 = 2 * sum(Fraction(1, power * 3**power) for power in range(1, 60, 2))
_FURTHER_TERMS = 8
"""How many terms of a series beyond the wanted degree are folded into the others."""


@dataclass(frozen=True)
class _Format:
    lane: Attribute
    fraction_bits: int
    bias: int
    exp_degree: int
    log_degree: int

    @property
    def ln2(self) -> tuple[float, float]:
        """As a sum. The first part is short enough that its product with an exponent is exact."""
        unit = 1 << self.fraction_bits - self.bias.bit_length() - 2
        high = Fraction(round(_LN2 * unit), unit)
        return float(high), float(_LN2 - high)


_FORMATS: dict[Attribute, _Format] = {
    f32: _Format(f32, fraction_bits=23, bias=127, exp_degree=4, log_degree=2),
    f64: _Format(f64, fraction_bits=52, bias=1023, exp_degree=9, log_degree=6),
}


def _economised(series: Sequence[Fraction], low: Fraction, high: Fraction) -> list[float]:
    """A polynomial of `_FURTHER_TERMS` fewer terms that stays close to `series` on an interval."""
    middle, quarter = (low + high) / 2, (high - low) / 4
    monic = [[Fraction(1)], [-middle, Fraction(1)]]
    while len(monic) < len(series):
        weight = quarter**2 * (2 if len(monic) == 2 else 1)
        rows = zip([0, *monic[-1]], [*monic[-1], 0], [*monic[-2], 0, 0], strict=True)
        monic.append([raised - middle * last - weight * older for raised, last, older in rows])
    terms = list(series)
    for _ in range(_FURTHER_TERMS):
        leading, chebyshev = terms.pop(), monic.pop()
        terms = [term - leading * each for term, each in zip(terms, chebyshev, strict=False)]
    return [float(each) for each in terms]


@cache
def _exp_coefficients(degree: int) -> list[float]:
    """Of (exp(r) - 1 - r) / r², where |r| is at most ln(2) / 2."""
    series = [Fraction(1, math.factorial(k + 2)) for k in range(degree + 1 + _FURTHER_TERMS)]
    return _economised(series, Fraction(-347, 1000), Fraction(347, 1000))


@cache
def _log_coefficients(degree: int) -> list[float]:
    """Of (2 atanh(s) - 2s) / s³ in s², where |s| is at most 3 - √8."""
    series = [Fraction(2, 2 * k + 3) for k in range(degree + 1 + _FURTHER_TERMS)]
    return _economised(series, Fraction(0), Fraction(2944, 100000))


def _multiply_add(a: Expression, b: Operand, c: Operand) -> Expression:
    """The CPU may fuse these."""
    product = a * b
    total = product + c
    for each in (product, total):
        permit(each.value, [FastMathFlag.ALLOW_CONTRACT])
    return total


def _polynomial(x: Expression, coefficients: Sequence[float]) -> Expression:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _multiply_add(total, x, coefficient)
    return total


def _at_most(x: Expression, limit: float) -> Expression:
    """A NaN stays."""
    bound = x.like(limit)
    return bound.test("olt", x).choose(bound, x)


def _reduced(x: Expression, format_: _Format, bias: int) -> tuple[Expression, Expression]:
    """For x = n ln(2) + r: integers whose low bits are n + `bias`, and exp(r) - 1."""
    rounder = 1.5 * 2**format_.fraction_bits + bias  # Adding it leaves no bits for a fraction.
    shifted = _multiply_add(x, float(1 / _LN2), rounder)
    n, (high, low) = shifted - rounder, format_.ln2
    r = _multiply_add(n, -low, _multiply_add(n, -high, x))
    tail = _polynomial(r, _exp_coefficients(format_.exp_degree))
    return shifted.bits, _multiply_add(r * r, tail, r)


def _power_of_two(biased: Expression, format_: _Format) -> Expression:
    return (biased << format_.fraction_bits).reinterpret(format_.lane)


def _exp(x: Expression, format_: _Format) -> Expression:
    # Beyond this the result is 0 or infinite, and within it half of the exponent is never extreme.
    limit = float(format_.bias)
    floor = x.like(-limit)
    x = _at_most(floor.test("ogt", x).choose(floor, x), limit)
    exponents, excess = _reduced(x, format_, 2 * format_.bias)
    half = exponents >> 1
    scale = _power_of_two(half, format_)
    return _multiply_add(excess, scale, scale) * _power_of_two(exponents - half, format_)


def _tanh(x: Expression, format_: _Format) -> Expression:
    """It is m / (m + 2), where m = exp(2x) - 1."""
    magnitude = _at_most(abs(x), 20.0)
    exponent, excess = _reduced(magnitude + magnitude, format_, format_.bias)
    scale = _power_of_two(exponent, format_)
    m = _multiply_add(excess, scale, scale - 1.0)
    return (m / (m + 2.0)).apply(Intrinsic.COPYSIGN, x)


def _log(x: Expression, format_: _Format) -> Expression:
    """For x = 2ⁿ (1 + f), it is n ln(2) + 2 atanh(f / (2 + f))."""
    lane, width, bias = format_.lane, format_.fraction_bits, format_.bias
    whole, least = 2.0**width, bits_of(math.sqrt(0.5), lane)
    is_subnormal = x.test("olt", 2.0 ** (1 - bias))
    bits = is_subnormal.choose(x * whole, x).bits + (bits_of(1.0, lane) - least)
    f = ((bits & (1 << width) - 1) + least).reinterpret(lane) - 1.0
    n = (bits >> width | bits_of(whole, lane)).reinterpret(lane)
    n -= is_subnormal.choose(x.like(whole + bias + width), whole + bias)
    s = f / (f + 2.0)
    square, (high, low) = s * s, format_.ln2
    tail = _polynomial(square, _log_coefficients(format_.log_degree))
    correction = _multiply_add(s, square * tail - f, n * low)
    result = _multiply_add(n, high, f + correction)
    result = x.test("olt", math.inf).choose(result, x)
    otherwise = x.test("oeq", 0.0).choose(x.like(-math.inf), math.nan)
    return x.test("ogt", 0.0).choose(result, otherwise)


_FUNCTIONS: dict[tuple[str, Attribute], Callable[[Expression, _Format], Expression]] = {
    (c_name(name, lane), lane): function
    for name, function in {"exp": _exp, "log": _log, "tanh": _tanh}.items()
    for lane in _FORMATS
}


def has_approximation(function: str, op: Operation) -> bool:
    """Whether we have a formula for this function of the C library, with the types of `op`."""
    if len(op.results) != 1 or op.operand_types != op.result_types:
        return False
    return (function, lane_type(op.results[0].type)) in _FUNCTIONS


def may_approximate(op: llvm.CallOp | ext.MapOp) -> bool:
    return FastMathFlag.APPROX_FUNC in flags_of(op.results[0])


@dataclass(eq=False, repr=False)
class ApproximateFunction(Pattern):
    """Replaces an `ext.map` of `exp`, `log` or `tanh` that carries `afn` with a formula, if the
    CPU has such vectors."""

    roots = (ext.MapOp,)

    unit: VectorUnit

    def rewrite(self, op: ext.MapOp, rewriter: Rewriter) -> None:
        name, lane = op.function.data, lane_type(op.result.type)
        if has_approximation(name, op) and may_approximate(op) and self.unit.counts(lane):
            emit = PatternEmitter.ahead_of(op)
            result = _FUNCTIONS[name, lane](Expression(emit, op.args[0]), _FORMATS[lane])
            rewriter.replace(op, (), [result.value])
