"""What each operator gives for constant operands, and the laws that operators obey.

Integers are signed, and floats are Python's, rounded to their type. A result that the CPUs or
LLVM leave open, such as a NaN's bits or a shift by the width, is not folded.
"""

from __future__ import annotations

import math
import operator as python
import struct
from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import Float32Type, Float64Type
from xdsl.ir import Attribute

from ..dialects.interfaces import Operator as Op
from ..dialects.interfaces import width_of

Number = int | float

COMMUTATIVE = frozenset(
    (Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.SMIN, Op.SMAX, Op.UMIN, Op.UMAX, Op.SMULH, Op.UMULH)
) | {Op.FADD, Op.FMUL}


def _both_ways(*pairs: tuple[Op, Op]) -> dict[Op, Op]:
    return dict(pairs) | {second: first for first, second in pairs}


SWAPPED = _both_ways(
    *(
        (each, each)
        for each in (Op.EQ, Op.NE, Op.FOEQ, Op.FONE, Op.FUEQ, Op.FUNE, Op.FORD, Op.FUNO)
    ),
    *((Op.SLT, Op.SGT), (Op.SLE, Op.SGE), (Op.ULT, Op.UGT), (Op.ULE, Op.UGE)),
    *((Op.FOLT, Op.FOGT), (Op.FOLE, Op.FOGE), (Op.FULT, Op.FUGT), (Op.FULE, Op.FUGE)),
)
"""The comparison that gives the same with its operands exchanged."""

NEGATED = _both_ways(
    *((Op.EQ, Op.NE), (Op.SLT, Op.SGE), (Op.SLE, Op.SGT), (Op.ULT, Op.UGE), (Op.ULE, Op.UGT)),
    *((Op.FOEQ, Op.FUNE), (Op.FONE, Op.FUEQ), (Op.FORD, Op.FUNO)),
    *((Op.FOLT, Op.FUGE), (Op.FOLE, Op.FUGT), (Op.FOGT, Op.FULE), (Op.FOGE, Op.FULT)),
)

INTEGER_COMPARISONS = frozenset(
    (Op.EQ, Op.NE, Op.SLT, Op.SLE, Op.SGT, Op.SGE, Op.ULT, Op.ULE, Op.UGT, Op.UGE)
)
CASTS = frozenset(
    (Op.TRUNC, Op.ZEXT, Op.SEXT, Op.SITOFP, Op.UITOFP, Op.FPTOSI, Op.FPTOUI, Op.FPEXT, Op.FPTRUNC)
) | {Op.BITCAST, Op.PTRTOINT, Op.INTTOPTR}
ARITY = (
    dict.fromkeys(Op, 2)
    | dict.fromkeys((*CASTS, Op.ABS, Op.CTPOP, Op.CTLZ, Op.CTTZ, Op.FNEG, Op.FABS), 1)
    | dict.fromkeys((Op.BSWAP, Op.BITREVERSE), 1)
    | {Op.SELECT: 3, Op.FSHL: 3, Op.FSHR: 3, Op.UNDEF: 0}
)


def signed(number: int, width: int) -> int:
    half = 1 << (width - 1)
    return ((number + half) & (2 * half - 1)) - half


def unsigned(number: int, width: int) -> int:
    return number & ((1 << width) - 1)


def quotient(dividend: int, divisor: int) -> int:
    """Rounded toward zero."""
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


def trailing_zeros(number: int, width: int) -> int:
    return min((number & -number).bit_length() - 1, width) if number else width


def exact_log2(number: int) -> int | None:
    return number.bit_length() - 1 if number > 0 and not number & (number - 1) else None


_ON_SIGNED: dict[Op, Callable[..., int | None]] = {
    Op.ADD: lambda w, a, b: a + b,
    Op.SUB: lambda w, a, b: a - b,
    Op.MUL: lambda w, a, b: a * b,
    Op.SDIV: lambda w, a, b: quotient(a, b) if b else None,
    Op.SREM: lambda w, a, b: a - b * quotient(a, b) if b else None,
    Op.AND: lambda w, a, b: a & b,
    Op.OR: lambda w, a, b: a | b,
    Op.XOR: lambda w, a, b: a ^ b,
    Op.ASHR: lambda w, a, b: a >> b if 0 <= b < w else None,
    Op.SMIN: lambda w, a, b: min(a, b),
    Op.SMAX: lambda w, a, b: max(a, b),
    Op.SMULH: lambda w, a, b: a * b >> w,
    Op.ABS: lambda w, a: abs(a),
    Op.EQ: lambda w, a, b: a == b,
    Op.NE: lambda w, a, b: a != b,
    Op.SLT: lambda w, a, b: a < b,
    Op.SLE: lambda w, a, b: a <= b,
    Op.SGT: lambda w, a, b: a > b,
    Op.SGE: lambda w, a, b: a >= b,
    Op.TRUNC: lambda w, a: a,
    Op.SEXT: lambda w, a: a,
}
_ON_UNSIGNED: dict[Op, Callable[..., int | None]] = {
    Op.UDIV: lambda w, a, b: a // b if b else None,
    Op.UREM: lambda w, a, b: a % b if b else None,
    Op.SHL: lambda w, a, b: a << b if b < w else None,
    Op.LSHR: lambda w, a, b: a >> b if b < w else None,
    Op.UMIN: lambda w, a, b: min(a, b),
    Op.UMAX: lambda w, a, b: max(a, b),
    Op.UMULH: lambda w, a, b: a * b >> w,
    Op.ULT: lambda w, a, b: a < b,
    Op.ULE: lambda w, a, b: a <= b,
    Op.UGT: lambda w, a, b: a > b,
    Op.UGE: lambda w, a, b: a >= b,
    Op.ZEXT: lambda w, a: a,
    Op.CTPOP: lambda w, a: a.bit_count(),
    Op.CTLZ: lambda w, a: w - a.bit_length(),
    Op.CTTZ: lambda w, a: trailing_zeros(a, w),
    Op.BSWAP: lambda w, a: int.from_bytes(a.to_bytes((w + 7) // 8, "little"), "big"),
    Op.BITREVERSE: lambda w, a: int(f"{a:0{w}b}"[::-1], 2),
    Op.FSHL: lambda w, a, b, n: (a << w | b) << n % w >> w,
    Op.FSHR: lambda w, a, b, n: (a << w | b) >> n % w,
}
# A double has over twice a float's digits, so rounding these twice gives what rounding once does.
_ON_FLOATS: dict[Op, Callable[..., float | None]] = {
    Op.FADD: lambda a, b: a + b,
    Op.FSUB: lambda a, b: a - b,
    Op.FMUL: lambda a, b: a * b,
    Op.FDIV: lambda a, b: a / b if b else None,
    Op.FNEG: lambda a: -a,
    Op.FABS: math.fabs,
    Op.FPEXT: float,
    Op.FPTRUNC: float,
}
_ORDERED: dict[Op, Callable[[float, float], bool]] = {
    Op.FOEQ: python.eq,
    Op.FOGT: python.gt,
    Op.FOGE: python.ge,
    Op.FOLT: python.lt,
    Op.FOLE: python.le,
    Op.FONE: lambda a, b: a < b or a > b,
    Op.FORD: lambda a, b: a <= b or a > b,
}
_FLOAT_FORMATS: dict[type, tuple[str, str]] = {Float32Type: ("f", "i"), Float64Type: ("d", "q")}


def fold_integers(
    operator: Op, operands: Sequence[int], width: int, result_width: int
) -> int | None:
    """An operator on integers of `width` bits."""
    if (rule := _ON_SIGNED.get(operator)) is not None:
        result = rule(width, *operands)
    elif (rule := _ON_UNSIGNED.get(operator)) is not None:
        result = rule(width, *[unsigned(operand, width) for operand in operands])
    else:
        return None
    return None if result is None else signed(result, result_width)


def fold(
    operator: Op, operands: Sequence[Number], operand_type: Attribute, result_type: Attribute
) -> Number | None:
    """Any operator, or None if it has no one result. `operand_type` is the first operand's."""
    if operator is Op.SELECT:
        return operands[1] if operands[0] else operands[2]
    width, result_width = width_of(operand_type), width_of(result_type)
    if width is not None and result_width is not None:
        return fold_integers(operator, operands, width, result_width)  # pyright: ignore[reportArgumentType]
    first = operands[0]
    if operator in _ORDERED:
        return -_ORDERED[operator](*operands)
    if NEGATED.get(operator) in _ORDERED:
        return -(not _ORDERED[NEGATED[operator]](*operands))
    if operator in _ON_FLOATS:
        return _rounded(_ON_FLOATS[operator](*operands), result_type)
    if operator is Op.SITOFP or (operator is Op.UITOFP and width is not None):
        whole = int(first) if operator is Op.SITOFP else unsigned(int(first), width or 0)
        return _rounded(float(whole), result_type) if whole.bit_length() <= 53 else None
    if operator in (Op.FPTOSI, Op.FPTOUI) and result_width and math.isfinite(first):
        whole = int(first)
        fits = (signed if operator is Op.FPTOSI else unsigned)(whole, result_width) == whole
        return signed(whole, result_width) if fits else None
    if operator is Op.BITCAST:
        return _reinterpreted(first, operand_type, result_type)
    if operator in (Op.PTRTOINT, Op.INTTOPTR):
        return None if first else 0
    if operator in (Op.EQ, Op.NE):
        return -((first == operands[1]) == (operator is Op.EQ))
    return None


def _rounded(number: float | None, type_: Attribute) -> float | None:
    if number is None or math.isnan(number) or type(type_) not in _FLOAT_FORMATS:
        return None
    code = "<" + _FLOAT_FORMATS[type(type_)][0]
    try:
        return struct.unpack(code, struct.pack(code, number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


def _reinterpreted(number: Number, source: Attribute, result: Attribute) -> Number | None:
    if type(source) in _FLOAT_FORMATS and width_of(result) and not math.isnan(number):
        as_float, as_integer = _FLOAT_FORMATS[type(source)]
        return struct.unpack(as_integer, struct.pack(as_float, number))[0]
    if type(result) in _FLOAT_FORMATS and width_of(source):
        as_float, as_integer = _FLOAT_FORMATS[type(result)]
        return _rounded(struct.unpack(as_float, struct.pack(as_integer, number))[0], result)
    return None
