"""Arithmetic, shifts and comparisons on lanes of integers."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i16, i32, i64
from xdsl.ir import Operation, SSAValue

from .....dialects import ext
from .....dialects.ext import Intrinsic, build
from .....dialects.ext.lanes import lane_bits
from ....ext.vectors.unit import uniform_bits
from .code import INTEGERS, Code, Forms, one
from .shuffles import shuffled

FORMS = Forms()

_SINGLE = {
    "sse2": {
        "add": ("padd", INTEGERS),
        "sub": ("psub", INTEGERS),
        "mul": ("pmull", [i16]),
        "smulh": ("pmulh", [i16]),
        "umulh": ("pmulhu", [i16]),
        "sadd.sat": ("padds", [i8, i16]),
        "uadd.sat": ("paddus", [i8, i16]),
        "ssub.sat": ("psubs", [i8, i16]),
        "usub.sat": ("psubus", [i8, i16]),
        "smin": ("pmins", [i16]),
        "smax": ("pmaxs", [i16]),
        "umin": ("pminu", [i8]),
        "umax": ("pmaxu", [i8]),
        "eq": ("pcmpeq", [i8, i16, i32]),
        "sgt": ("pcmpgt", [i8, i16, i32]),
    },
    "ssse3": {"abs": ("pabs", [i8, i16, i32])},
    "sse4.1": {
        "smin": ("pmins", [i8, i32]),
        "smax": ("pmaxs", [i8, i32]),
        "umin": ("pminu", [i16, i32]),
        "umax": ("pmaxu", [i16, i32]),
        "eq": ("pcmpeq", [i64]),
    },
    "sse4.2": {"sgt": ("pcmpgt", [i64])},
    "avx2": {"shl": ("psllv", [i32, i64]), "lshr": ("psrlv", [i32, i64]), "ashr": ("psrav", [i32])},
}
"""By feature and form: an instruction without the letter for its lanes, and those that it has."""
for _feature, _forms in _SINGLE.items():
    for _name, (_stem, _lanes) in _forms.items():
        FORMS.add(_name, one(_stem + "{letter}"), _lanes, _feature)
FORMS.add("or", one("orps"), INTEGERS)
FORMS.add("xor", one("xorps"), INTEGERS)


def _inverted(v: Code, value: SSAValue) -> SSAValue | None:
    op = v.selector.nearby(value)
    is_not = type(op) is llvm.XOrOp and uniform_bits(op.rhs) == (1 << v.bits) - 1
    return op.operands[0] if op and is_not else None


@FORMS.on("and", INTEGERS)
def _and(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    for first, second in ((a, b), (b, a)):
        if (inverted := _inverted(v, first)) is not None:
            return v("andnps", inverted, second)
    return v("andps", a, b)


@FORMS.on("ule", [i8, i16, i32], "sse4.1", cost=2)
def _at_most(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    return v(f"pcmpeq{v.letter}", v(f"pminu{v.letter}", a, b), a)


# Products


@FORMS.on("mul", [i8], cost=7)
def _multiply_bytes(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    """In pairs, as the low byte of a product depends only on its factors' low bytes."""
    low = v.each(0xFF, i16)
    even = v("andps", v("pmullw", a, b), low)
    return v("orps", even, v("pmullw", v("psrlw", a, 8), v("andnps", low, b)))


def _halves_of_products(v: Code, mnemonic: str, a: SSAValue, b: SSAValue, half: int) -> SSAValue:
    """The instruction makes the whole products of the even lanes."""
    odd = v(mnemonic, *(v("psrlq", each, 32, shares=True) for each in (a, b)))
    even = v(mnemonic, a, b)
    even, odd = (v("psrlq", even, 32), odd) if half else (even, v("psllq", odd, 32))
    return shuffled(
        v.selector, v.op, [even, odd], [at + 32 * (at // 4 % 2) for at in range(v.size)]
    )


@FORMS.on("mul", [i32], cost=8)
def _multiply_words(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    return _halves_of_products(v, "pmuludq", a, b, 0)


FORMS.add("mul", one("pmulld"), [i32], "sse4.1", cost=2)


@FORMS.on("umulh", [i32], cost=6)
def _unsigned_high(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    return _halves_of_products(v, "pmuludq", a, b, 1)


@FORMS.on("smulh", [i32], "sse4.1", cost=6)
def _signed_high(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    return _halves_of_products(v, "pmuldq", a, b, 1)


def _as_unsigned_word(v: Code, value: SSAValue) -> SSAValue | None:
    """If the upper half of each lane is zero, a value that has the lower halves."""
    op = value.owner
    if type(op) is llvm.AndOp and uniform_bits(op.rhs) == 0xFFFFFFFF:
        return op.lhs
    bounds = build.constant_bits(op.rhs if type(op) is llvm.AndOp else value)
    is_small = (
        (bounds is not None and max(bounds) < 1 << 32)
        or (type(op) is llvm.LShrOp and (uniform_bits(op.rhs) or 0) >= 32)
        or type(op) is llvm.ZExtOp
    )
    return value if is_small else None


def _is_signed_word(value: SSAValue) -> bool:
    op = value.owner
    if (bits := build.constant_bits(value)) is not None:
        return all((each + (1 << 31)) % (1 << 64) < 1 << 32 for each in bits)
    is_shifted = type(op) is llvm.AShrOp and (uniform_bits(op.rhs) or 0) >= 32
    return is_shifted or type(op) is llvm.SExtOp


@FORMS.on("mul", [i64], cost=6)
def _multiply_long(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    if v.has("sse4.1") and _is_signed_word(a) and _is_signed_word(b):
        return v("pmuldq", a, b)
    small_a, small_b = _as_unsigned_word(v, a), _as_unsigned_word(v, b)
    a, b = small_a or a, small_b or b
    crossed = [
        v("pmuludq", v("psrlq", whole, 32, shares=True), other)
        for whole, small, other in ((a, small_a, b), (b, small_b, a))
        if small is None
    ]
    low = v("pmuludq", a, b)
    if not crossed:
        return low
    return v("paddq", low, v("psllq", v("paddq", *crossed) if crossed[1:] else crossed[0], 32))


# Shifts

_SHIFTS: dict[type[Operation], str] = {
    llvm.ShlOp: "psll",
    llvm.LShrOp: "psrl",
    llvm.AShrOp: "psra",
}


def _with_sign(v: Code, shifted: SSAValue, sign: SSAValue) -> SSAValue:
    """An arithmetic shift from a logical one, given where the sign bit has gone."""
    return v(f"psub{v.letter}", v("xorps", shifted, sign), sign)


def _count(v: Code, counts: SSAValue) -> SSAValue | int:
    if (number := uniform_bits(counts)) is not None:
        return number
    splat = counts.owner
    assert isinstance(splat, ext.SplatOp)
    return v.from_integer(v.selector.extended(splat.scalar, signed=False), 32)


@FORMS.on("shl.constant lshr.constant shl.splat lshr.splat", [i16, i32, i64])
@FORMS.on("ashr.constant ashr.splat", [i16, i32])
def _shift(v: Code, value: SSAValue, counts: SSAValue) -> SSAValue:
    return v(_SHIFTS[type(v.op)] + v.letter, value, _count(v, counts))


@FORMS.on("ashr.constant ashr.splat", [i64], cost=3)
def _shift_long_with_sign(v: Code, value: SSAValue, counts: SSAValue) -> SSAValue:
    count, top = _count(v, counts), 1 << 63
    if isinstance(count, int):
        sign = v.word(top >> count)
    else:
        sign = v("psrlq", v.word(top), count, shares=True)
    return _with_sign(v, v("psrlq", value, count), sign)


@FORMS.on("ashr", [i64], "avx2", cost=4)
def _shift_each_long_with_sign(v: Code, value: SSAValue, counts: SSAValue) -> SSAValue:
    return _with_sign(v, v("psrlvq", value, counts), v("psrlvq", v.word(1 << 63), counts))


@FORMS.on("shl.constant lshr.constant", [i8], cost=2)
@FORMS.on("ashr.constant", [i8], cost=4)
def _shift_bytes(v: Code, value: SSAValue, counts: SSAValue) -> SSAValue:
    """In pairs, less the bits that cross from one to the other."""
    count = uniform_bits(counts) or 0
    if type(v.op) is llvm.ShlOp:
        return v("andps", v("psllw", value, count), v.word(0xFF << count))
    shifted = v("andps", v("psrlw", value, count), v.word(0xFF >> count))
    return shifted if type(v.op) is llvm.LShrOp else _with_sign(v, shifted, v.word(0x80 >> count))


@FORMS.on("shl lshr ashr", [i16], "avx2", cost=7)
def _shift_each_short(v: Code, value: SSAValue, counts: SSAValue) -> SSAValue:
    """Each lane goes alone to the end of a word that it is shifted away from."""
    mnemonic, low = f"{_SHIFTS[type(v.op)]}vd", v.each(0xFFFF, i32)
    even_counts, odd_counts = v("andps", counts, low), v("psrld", counts, 16)
    if type(v.op) is llvm.ShlOp:
        even, odd = v(mnemonic, value, even_counts), v("andnps", low, value)
    else:
        even, odd = v("psrld", v(mnemonic, v("pslld", value, 16), even_counts), 16), value
    return v("pblendw", even, v(mnemonic, odd, odd_counts), 0b10101010)


# Bits


@FORMS.on(Intrinsic.CTPOP, INTEGERS, "ssse3", cost=7)
def _population(v: Code, value: SSAValue) -> SSAValue:
    """Each four bits are looked up, and the bytes of a lane are then added."""
    table, low = v.constant(bytes(each.bit_count() for each in range(16))), v.each(15, i8)
    nibbles = (v("andps", each, low) for each in (value, v("psrlw", value, 4)))
    counts = v("paddb", *(v("pshufb", table, each) for each in nibbles))
    if v.bits == 64:
        return v("psadbw", counts, v.word(0))
    counts = counts if v.bits == 8 else v("pmaddubsw", counts, v.each(1, i8))
    return v("pmaddwd", counts, v.each(1, i16)) if v.bits == 32 else counts


@FORMS.on(Intrinsic.BSWAP, [i16, i32, i64], "ssse3")
def _reverse_bytes(v: Code, value: SSAValue) -> SSAValue:
    last = lane_bits(value.type) // 8 - 1
    return v("pshufb", value, v.constant(bytes(at ^ last for at in range(16))))
