"""Floats as integers where no value is out of range, as Rust's `as` converts them."""

from xdsl.dialects.builtin import f32
from xdsl.ir import Attribute, SSAValue

from ...dialects import ext
from ...dialects.ext import build
from ...dialects.ext.expressions import Expression
from ...dialects.ext.lanes import Half, lane_bits, lane_type

_LARGEST_EXPONENTS = {32: 127, 64: 1023}


def saturated(emit: build.Emitter, value: SSAValue, output: Attribute, is_signed: bool) -> SSAValue:
    """A NaN gives zero, and any other value the nearest integer toward zero that there is."""
    if isinstance(lane_type(value.type), Half):
        value = Expression(emit, value).resize(f32).value
    exponent = lane_bits(output) - is_signed
    # The bounds are powers of two, so a float has them exactly, or has nothing finite so large.
    is_finite = exponent <= _LARGEST_EXPONENTS[lane_bits(value.type)]
    bound = 2.0**exponent if is_finite else float("inf")
    greatest, least = (1 << exponent) - 1, -(1 << exponent) if is_signed else 0
    result = emit((ext.FPToSIOp if is_signed else ext.FPToUIOp)(value, output))
    for condition, number in (
        (emit.compare("ole", value, -bound if is_signed else 0.0), least),
        (emit.compare("oge", value, bound), greatest),
        (emit.compare("uno", value, value), 0),
    ):
        result = emit.select(condition, emit.constant(number, output), result)
    return result
