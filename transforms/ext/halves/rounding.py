"""Conversions between `f32` and the bits of `f16` and `bf16`, without branches or a library.

All round to the nearest, ties to even. What is more exact than `f32` first becomes an `f32` by
*rounding to odd*: if anything is lost, the last bit is set. Rounding that again gives what one
rounding would have given.
"""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import bf16, f32, f64, i16, i32
from xdsl.ir import Attribute

from ....dialects import ext
from ....dialects.ext.expressions import Expression
from ....dialects.ext.lanes import lane_bits, lane_type

_INFINITY = 0x7F800000
_BIASES = 127 - 15
"""By how much that of `f32` exceeds that of `f16`."""
_DOUBLE_DIGITS = 53


def widened(half: Expression) -> Expression:
    bits = half.bits.resize(i32)
    if lane_type(half.type) == bf16:
        return (bits << 16).reinterpret(f32)
    magnitude = bits & 0x7FFF
    aligned = magnitude << 13
    # A product moves the exponent, and also normalises a subnormal number.
    finite = (aligned.reinterpret(f32) * 2.0**_BIASES).bits
    unsigned = magnitude.test("uge", 0x7C00).choose(aligned | _INFINITY, finite)
    return (unsigned | ((bits & 0x8000) << 16)).reinterpret(f32)


def _without_low_bits(bits: Expression, count: int) -> Expression:
    """Rounded. A carry goes into the exponent, as it should."""
    return (bits + ((bits >> count) & 1) + ((1 << count - 1) - 1)) >> count


def narrowed(value: Expression, half: Attribute) -> Expression:
    """An `f32` or an `f64`, rounded once."""
    if lane_type(value.type) == f64:
        value = _odd_single(value)
    bits, is_nan = value.bits, value.test("uno", value)
    if half == bf16:
        result = is_nan.choose((bits >> 16) | 0x40, _without_low_bits(bits, 16))
        return result.resize(i16).reinterpret(half)
    magnitude = bits & 0x7FFFFFFF
    # Beside 0.5, an `f32` has the spacing of the subnormal `f16`s, so the sum does the rounding.
    subnormal = (magnitude.reinterpret(f32) + 0.5).bits - 0x3F000000
    normal = _without_low_bits(magnitude - (_BIASES << 23), 13)
    result = magnitude.test("ult", (_BIASES + 1) << 23).choose(subnormal, normal)
    result = magnitude.test("ult", (_BIASES + 31) << 23).choose(result, 0x7C00)
    result = is_nan.choose(((magnitude >> 13) & 0x3FF) | 0x7E00, result)
    return (result | ((bits >> 16) & 0x8000)).resize(i16).reinterpret(half)


def _to_odd(nearest: Expression, is_inexact: Expression, went_out: Expression) -> Expression:
    """`went_out` says that `nearest` is further from zero than the true value."""
    bits = nearest.bits
    odd = (bits - went_out.resize(bits.type)) | 1
    return is_inexact.choose(odd, bits).reinterpret(lane_type(nearest.type))


def _odd_single(double: Expression) -> Expression:
    nearest = double.resize(f32)
    back = nearest.resize(f64)
    return _to_odd(nearest, back.test("one", double), abs(back).test("ogt", abs(double)))


def odd_sum(a: Expression, b: Expression) -> Expression:
    """Knuth's two-sum gives exactly what the addition lost."""
    total = a + b
    part = total - a
    lost = (a - (total - part)) + (b - part)
    return _to_odd(total, lost.test("one", 0), (lost.bits ^ total.bits).test("slt", 0))


def from_integer(integer: Expression, is_signed: bool, half: Attribute) -> Expression:
    kind, width = llvm.SIToFPOp if is_signed else ext.UIToFPOp, lane_bits(integer.type)
    if half != bf16 or width <= 24:  # An integer that `f32` rounds is too large for `f16`.
        return narrowed(integer.convert(kind, f32), half)
    # The low bits of a large integer are gathered into one, so that it fits an `f64` exactly.
    spare = 11
    step = _DOUBLE_DIGITS - spare
    size = abs(integer.convert(kind, f64)) if width > _DOUBLE_DIGITS else integer
    for count in range(step, width - spare, step):
        low = (1 << count) - 1
        gathered = (integer | ((integer & low) + low)) & ~low
        integer = size.test("oge", 2.0 ** (count + spare)).choose(gathered, integer)
    return narrowed(integer.convert(kind, f64), half)
