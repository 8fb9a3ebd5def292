"""Lanes that change their width, or go between integers and floats."""

from __future__ import annotations

from itertools import combinations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i8, i16, i32, i64
from xdsl.ir import SSAValue

from .....dialects.ext.lanes import lane_bits, lane_count
from .code import INTEGERS, LETTERS, Code, Forms, of_lanes, one
from .shuffles import UNPACKS, shuffled

FORMS = Forms()


def _result_bits(v: Code) -> int:
    return lane_bits(v.op.results[0].type)


def _extended(v: Code, value: SSAValue, old: int, new: int, is_signed: bool) -> SSAValue:
    if v.has("sse4.1"):
        return v(f"pmov{'s' if is_signed else 'z'}x{LETTERS[old]}{LETTERS[new]}", value)
    while old < new:
        zero = v.word(0)
        upper = v(f"pcmpgt{LETTERS[old]}", zero, value) if is_signed else zero
        value, old = v(f"punpckl{UNPACKS[old // 8]}", value, upper), 2 * old
    return value


def _extend(v: Code, value: SSAValue) -> SSAValue:
    return _extended(v, value, v.bits, _result_bits(v), type(v.op) is llvm.SExtOp)


def _truncated(v: Code, value: SSAValue, old: int, new: int, is_wide: bool) -> SSAValue:
    count, size = lane_count(v.op.results[0].type), new // 8
    picks = [lane * old // 8 + at for lane in range(count) for at in range(size)]
    if is_wide and (share := len(picks) // 2) >= 4 and size < 4:
        # Each half is packed where it is, and the two then meet.
        value = v("pshufb", value, v.constant(bytes(picks[:share]).ljust(16, b"\x80")))
        picks = [*range(share), *range(16, 16 + share)]
    elif not v.has("ssse3") and size < 4:
        value = v("pshufd", value, 0b1000) if old == 64 else value
        value = v("packssdw", *[v("psrad", v("pslld", value, 16), 16)] * 2) if old > 16 else value
        return v("packuswb", *[v("andps", value, v.each(0xFF, i16))] * 2) if new == 8 else value
    return shuffled(v.selector, v.op, [value], picks)


def _truncate(v: Code, value: SSAValue) -> SSAValue:
    return _truncated(v, value, v.bits, _result_bits(v), v.is_wide)


for _narrow, _wide in combinations(INTEGERS, 2):
    FORMS.on("sext zext", of_lanes(_narrow, to=_wide))(_extend)
    FORMS.add("trunc", _truncate, of_lanes(_wide, to=_narrow), cost=2)
FORMS.add("fpext", one("cvtps2pd"), of_lanes(f32, to=f64))
FORMS.add("fptrunc", one("cvtpd2ps"), of_lanes(f64, to=f32))


def _to_float(v: Code, value: SSAValue) -> SSAValue:
    """From lanes that fit a signed word."""
    is_double = _result_bits(v) == 64
    if v.bits < 32:
        is_signed = type(v.op) is llvm.SIToFPOp
        value = _extended(v.narrow if is_double else v, value, v.bits, 32, is_signed)
    return v("cvtdq2pd" if is_double else "cvtdq2ps", value)


def _to_integer(v: Code, value: SSAValue) -> SSAValue:
    """To lanes that fit a signed word."""
    words = v(f"cvtt{v.kind}2dq", value)
    if _result_bits(v) == 32:
        return words
    return _truncated(v, words, 32, _result_bits(v), v.is_wide and v.bits == 32)


for _float in (f32, f64):
    FORMS.add("sitofp", _to_float, of_lanes(i32, to=_float))
    FORMS.add("fptosi", _to_integer, of_lanes(_float, to=i32))
    FORMS.on("sitofp uitofp", of_lanes(i8, i16, to=_float), cost=2)(_to_float)
    for _narrow in (i8, i16):
        FORMS.on("fptosi fptoui", of_lanes(_float, to=_narrow), cost=3)(_to_integer)


@FORMS.on("uitofp", of_lanes(i32, to=f32), cost=6)
def _unsigned_to_single(v: Code, value: SSAValue) -> SSAValue:
    """Each half converts exactly, so only their sum is rounded."""
    high = v("mulps", v("cvtdq2ps", v("psrld", value, 16)), v.each(65536.0, f32))
    return v("addps", high, v("cvtdq2ps", v("andps", value, v.word(0xFFFF))))


@FORMS.on("uitofp", of_lanes(i32, to=f64), cost=3)
def _unsigned_to_double(v: Code, value: SSAValue) -> SSAValue:
    centred = v.narrow("xorps", value, v.narrow.word(1 << 31))
    return v("addpd", v("cvtdq2pd", centred), v.each(2.0**31, f64))


@FORMS.on("sitofp uitofp", of_lanes(i64, to=f64), cost=6)
def _long_to_double(v: Code, value: SSAValue) -> SSAValue:
    """Each half becomes the low bits of a large power of two, which is then taken away."""
    bias = 2.0**63 if type(v.op) is llvm.SIToFPOp else 0.0
    low = v("orps", v("andps", value, v.word(0xFFFFFFFF)), v.each(2.0**52, f64))
    high = v("xorps", v("psrlq", value, 32), v.each(2.0**84 + bias, f64))
    return v("addpd", v("subpd", high, v.each(2.0**84 + bias + 2.0**52, f64)), low)


@FORMS.on("fptoui", of_lanes(f32, to=i32), cost=6)
@FORMS.on("fptoui", of_lanes(f64, to=i32), cost=6)
def _to_unsigned(v: Code, value: SSAValue) -> SSAValue:
    """From 2^31 up, a conversion gives just the top bit, and the rest is what lies above that."""
    convert, words = f"cvtt{v.kind}2dq", v if v.bits == 32 else v.narrow
    direct = v(convert, value)
    excess = v(convert, v(f"sub{v.kind}", value, v.each(2.0**31, f32 if v.bits == 32 else f64)))
    return words("orps", direct, words("andps", excess, words("psrad", direct, 31)))
