"""Vector instructions on floats.

Reciprocals, roots and the transcendental functions are as exact as a double makes them, where
a GPU may be off in the last place. A NaN's payload is not modelled.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from operator import add, mul, sub

from .arithmetic import (
    Division,
    class_of,
    cosine_of_turns,
    exp2,
    fma_of,
    fractional_part,
    integral,
    ldexp,
    log2,
    max_number,
    maximum,
    median,
    min_number,
    minimum,
    reciprocal,
    root,
    saturated,
    segment_of_two_over_pi,
    sine_of_turns,
)
from .formats import F16, F32, FLOATS, Integer
from .operation import Operation, op

_I16, _U16, _I32 = Integer(16, True), Integer(16), Integer(32, True)
_floor = integral(math.floor)

RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "F": lambda a, b: False,
    "LT": lambda a, b: a < b,
    "EQ": lambda a, b: a == b,
    "LE": lambda a, b: a <= b,
    "GT": lambda a, b: a > b,
    "LG": lambda a, b: a < b or a > b,
    "GE": lambda a, b: a >= b,
    "O": lambda a, b: not (math.isnan(a) or math.isnan(b)),
    "U": lambda a, b: math.isnan(a) or math.isnan(b),
    "NGE": lambda a, b: not a >= b,
    "NLG": lambda a, b: not (a < b or a > b),
    "NGT": lambda a, b: not a > b,
    "NLE": lambda a, b: not a <= b,
    "NEQ": lambda a, b: a != b,
    "NLT": lambda a, b: not a < b,
    "TRU": lambda a, b: True,
}


def _of_each_format(f: str) -> dict[str, Operation]:
    format_ = FLOATS[f]
    one, two, three = f"{f} = {f}", f"{f} = {f} {f}", f"{f} = {f} {f} {f}"
    exponent = "i16" if format_.bits == 16 else "i32"
    division = Division(format_)
    fused = op(three, fma_of(format_))
    unfused = op(three, lambda a, b, c: format_.rounded(a * b) + c, flushes=True)
    approximation = partial(op, one, flushes=format_ is F32)
    rows = {
        "ADD": op(two, add),
        "SUB": op(two, sub),
        "SUBREV": op(two, lambda a, b: b - a),
        "MUL": op(two, mul),
        "MUL_LEGACY": op(two, lambda a, b: a * b if a and b else 0.0),
        **dict.fromkeys(("FMA", "FMAC", "FMAAK", "FMAMK"), fused),
        **dict.fromkeys(("MAD", "MAC", "MADAK", "MADMK"), unfused),
        "MIN": op(two, min_number),
        "MAX": op(two, max_number),
        "MIN_NUM": op(two, min_number),
        "MAX_NUM": op(two, max_number),
        "MIN3": op(three, min_number),
        "MAX3": op(three, max_number),
        "MED3": op(three, median),
        "MINMAX": op(three, lambda a, b, c: max_number(min_number(a, b), c)),
        "MAXMIN": op(three, lambda a, b, c: min_number(max_number(a, b), c)),
        "MINIMUM": op(two, minimum),
        "MAXIMUM": op(two, maximum),
        "MINIMUM3": op(three, minimum),
        "MAXIMUM3": op(three, maximum),
        "MINIMUMMAXIMUM": op(three, lambda a, b, c: maximum(minimum(a, b), c)),
        "MAXIMUMMINIMUM": op(three, lambda a, b, c: minimum(maximum(a, b), c)),
        "FLOOR": op(one, _floor),
        "CEIL": op(one, integral(math.ceil)),
        "TRUNC": op(one, integral(math.trunc)),
        "RNDNE": op(one, integral(round)),
        "FRACT": op(one, partial(fractional_part, format_)),
        "LDEXP": op(f"{f} = {f} {exponent}", ldexp),
        "FREXP_MANT": op(one, lambda a: math.frexp(a)[0]),
        f"FREXP_EXP_{exponent.upper()}": op(f"{exponent} = {f}", lambda a: math.frexp(a)[1]),
        "RCP": approximation(reciprocal),
        "RCP_IFLAG": approximation(reciprocal),
        "SQRT": approximation(root),
        "RSQ": approximation(lambda a: reciprocal(root(a))),
        "EXP": approximation(exp2),
        "LOG": approximation(log2),
        "SIN": op(one, sine_of_turns),
        "COS": op(one, cosine_of_turns),
        "TANH": op(one, math.tanh),
        "DIV_SCALE": op(f"{f} bit = {f} {f} {f}", division.scale),
        "DIV_FMAS": op(f"{three} bit", division.fmas),
        "DIV_FIXUP": op(three, division.fix_up),
        **{f"CMP_{test}": op(f"bit = {f} {f}", holds) for test, holds in RELATIONS.items()},
        "CMP_CLASS": op(
            f"bit = u{format_.bits} u10", lambda a, classes: classes >> class_of(format_, a) & 1
        ),
    }
    return {f"V_{name}_{f.upper()}": row for name, row in rows.items()}


def _conversion(result: str, operand: str) -> Operation:
    if result in FLOATS:
        return op(f"{result} = {operand}", float)
    return op(f"{result} = {operand}", partial(saturated, Integer(int(result[1:]), "i" in result)))


def _with_byte(a: float, place: int, word: int) -> int:
    byte = saturated(Integer(8), integral(round)(a))
    return word & ~(0xFF << 8 * place) | byte << 8 * place


_NUMBERS = (*FLOATS, "i16", "u16", "i32", "u32")

FLOAT = {
    **{name: row for f in FLOATS for name, row in _of_each_format(f).items()},
    **{
        f"V_CVT_{result}_{operand}".upper(): _conversion(result, operand)
        for result in _NUMBERS
        for operand in _NUMBERS
        if result in FLOATS or operand in FLOATS
    },
    "V_CVT_F32_UBYTE0": op("f32 = u8", float),
    "V_CVT_F32_UBYTE1": op("f32 = u16", lambda a: float(a >> 8)),
    "V_CVT_F32_UBYTE2": op("f32 = u24", lambda a: float(a >> 16)),
    "V_CVT_F32_UBYTE3": op("f32 = u32", lambda a: float(a >> 24)),
    "V_CVT_FLR_I32_F32": op("i32 = f32", lambda a: saturated(_I32, _floor(a))),
    "V_CVT_RPI_I32_F32": op("i32 = f32", lambda a: saturated(_I32, _floor(a + 0.5))),
    "V_TRIG_PREOP_F64": op("f64 = f64 u5", segment_of_two_over_pi),
    "V_CVT_PK_U8_F32": op("u32 = f32 u2 u32", _with_byte),
}
"""LLVM's table decides which of the names that are formed here exist."""


def _half_toward_zero(a: float) -> float:
    finite = math.copysign(min(abs(a), F16.largest), a) if math.isfinite(a) else a
    return F16.rounded(finite, math.trunc)


PAIR_CONVERSIONS = {
    "V_CVT_PKRTZ_F16_F32": op("f16 = f32", _half_toward_zero),
    "S_CVT_PK_RTZ_F16_F32": op("f16 = f32", _half_toward_zero),
    "V_CVT_PK_F16_F32": op("f16 = f32", float),
    "V_CVT_PK_BF16_F32": op("bf16 = f32", float),
    "V_CVT_PK_I16_I32": op("i16 = i32", _I16.clamped),
    "V_CVT_PK_U16_U32": op("u16 = u32", _U16.clamped),
    "V_CVT_PK_I16_F32": op("i16 = f32", partial(saturated, _I16)),
    "V_CVT_PK_U16_F32": op("u16 = f32", partial(saturated, _U16)),
}
"""The first operand gives the low half of the result, and the second the high."""
