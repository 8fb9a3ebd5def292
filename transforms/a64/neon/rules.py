"""Idioms on vectors that are one instruction. A rule holds in each lane.

They cover what clang makes of C's arithmetic, and what the intrinsics of `<arm_neon.h>` become.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.ir import SSAValue

from ....analysis.terms import Term
from ....dialects import a64, ext
from ....dialects.a64 import VECTOR
from ....dialects.a64.arrangements import Arrangement, whole
from ....dialects.a64.immediates import shifted_byte
from ....dialects.ext import Intrinsic
from ....dialects.ext.lanes import lane_bits
from ....dialects.mach import Field, Instr
from ....rewriting.rules import *
from ....rewriting.rules.selection import hint, step
from ...codegen.selector import Selector
from ...codegen.sources import intrinsic
from . import widths
from .lanes import arranged, arrangement_of, lanewise, product

once = single_use


def _instruction(emit: Callable[..., SSAValue]) -> Callable[..., Term]:
    """What writes a target as its mnemonic and fields, given the code that emits it."""

    def target(mnemonic: str, *fields: object) -> Term:
        def action(selector: Selector, *values: Any) -> SSAValue:
            return emit(selector, mnemonic, *values)

        action.__name__ = mnemonic
        return step(action, *fields)

    return target


_BITWISE: dict[str, type[Instr]] = {"mvn": a64.MVN_V, "bic": a64.BIC_V, "orn": a64.ORN_V}
same, long, multiplying = map(_instruction, (lanewise, widths.long, product))


@_instruction
def bitwise(selector: Selector, mnemonic: str, *fields: Field) -> SSAValue:
    return selector.emit(_BITWISE[mnemonic], VECTOR, *fields)


@_instruction
def with_byte(selector: Selector, mnemonic: str, vector: SSAValue, number: int) -> SSAValue:
    own = arrangement_of(vector.type)
    fields = shifted_byte(number, own.bits) or ()
    return arranged(selector, a64.WITH_BYTE[mnemonic], own, vector, *fields)


@_instruction
def narrow(selector: Selector, mnemonic: str, vector: SSAValue, *count: int) -> SSAValue:
    own = whole(lane_bits(vector.type) // 2)
    return arranged(selector, a64.TWO_WIDTHS[mnemonic].low, own, vector, *count)


@_instruction
def paired(selector: Selector, mnemonic: str, vector: SSAValue) -> SSAValue:
    wide = arrangement_of(vector.type)
    own = Arrangement(2 * wide.lanes, wide.bits // 2)
    return arranged(selector, a64.PAIRWISE[mnemonic], own, vector)


def _is_byte(number: int, size: int) -> bool:
    return size in (16, 32) and shifted_byte(number, size) is not None


def _ends_here(selector: Selector, vector: SSAValue) -> bool:
    return vector.has_one_use()


def _is_signed_half(selector: Selector, vector: SSAValue) -> bool:
    return widths.fits_half(selector, vector, "s")


def _is_unsigned_half(selector: Selector, vector: SSAValue) -> bool:
    return widths.fits_half(selector, vector, "u")


is_short, is_in_range, half = bits(x) <= 32, (c > 0, c < width), width >> 1
overwrites = hint(_ends_here, x)

LOGIC = [
    rule("neon-not", ~x, bitwise("mvn", x)),
    rule("neon-and-not", x & once(~y), bitwise("bic", x, y)),
    rule("neon-or-not", x | once(~y), bitwise("orn", x, y)),
    rule(
        "neon-and-byte",
        x & c,
        with_byte("bic", x, ~c),
        (computed(_is_byte, ~c, width) != 0, overwrites),
    ),
    rule(
        "neon-or-byte",
        x | c,
        with_byte("orr", x, c),
        (computed(_is_byte, c, width) != 0, overwrites),
    ),
    rule(
        "neon-funnel",
        (raised := shl(x, d)) | once(lshr(y, c)),
        same("usra", raised, y, c),
        when=(*is_in_range, c + d == width),
    ),
    rule("neon-negate", sub(0, x), same("neg", x)),
]


def _by_sign(
    sign: str,
    extend: Callable[..., Term],
    shift: Callable[..., Term],
    least: Callable[..., Term],
    greatest: Callable[..., Term],
    is_half: Callable[..., bool],
) -> list[Rule]:
    wide_x, wide_y, odd_half = extend(x), extend(y), once(shift(once(x ^ y), 1))
    low_half = x & lshr(ones, half) if sign == "u" else ashr(once(shl(x, half)), half)

    def idiom(
        name: str, source: Term, emit: Callable[..., Term], *fields: object, when: Any = ()
    ) -> Rule:
        return rule(
            f"neon-{sign}{name}", source, emit(f"{sign}{name.partition('-')[0]}", *fields), when
        )

    return [
        idiom("addl", wide_x + wide_y, long, wide_x, wide_y),
        idiom("subl", wide_x - wide_y, long, wide_x, wide_y),
        idiom("addw", z + (last := once(wide_y)), long, z, last),
        idiom("subw", z - last, long, z, last),
        idiom("mull", x * y, long, x, y, when=(hint(is_half, x), hint(is_half, y))),
        idiom("shll", last << c, long, last, c, when=(c > 0, c < half)),
        idiom("abdl", abs_(once(wide_x - wide_y)), long, wide_x, wide_y),
        idiom("abd", once(greatest(x, y)) - once(least(x, y)), same, x, y, when=is_short),
        idiom("hadd", once(x & y) + odd_half, same, x, y, when=is_short),
        idiom("rhadd", once(x | y) - odd_half, same, x, y, when=is_short),
        idiom(
            "rshr",
            once(shift(x, d)) - once(shift(x, c)),
            same,
            x,
            c,
            when=(*is_in_range, d + 1 == c),
        ),
        idiom("rshr-one", x - once(shift(x, 1)), same, x, 1),
        idiom("addlp", once(low_half) + once(shift(x, half)), paired, x, when=bits(x) > 8),
    ]


SIGNED = _by_sign("s", sext, ashr, smin, smax, _is_signed_half)
UNSIGNED = _by_sign("u", zext, lshr, umin, umax, _is_unsigned_half)


def _narrowing(name: str, wide: Term, *guards: Term, count: tuple[Term, ...] = ()) -> Rule:
    source = trunc(once(wide))
    target = narrow(name.partition("-")[0], x, *count)
    return rule(f"neon-{name}", source, target, when=(2 * bits(source) == bits(x), *guards))


most, most_signed = lshr(ones, half), lshr(ones, half + 1)

NARROWINGS = [
    _narrowing("sqxtn", smin(once(smax(x, d)), c), c == most_signed, d == ~c),
    _narrowing("sqxtn-upper-first", smax(once(smin(x, c)), d), c == most_signed, d == ~c),
    _narrowing("sqxtun", smin(once(smax(x, 0)), c), c == most),
    _narrowing("sqxtun-unsigned", umin(once(smax(x, 0)), c), c == most),
    _narrowing("sqxtun-upper-first", smax(once(smin(x, c)), 0), c == most),
    _narrowing("uqxtn", umin(x, c), c == most),
    _narrowing("rshrn", lshr(once(x + d), c), c > 0, c <= half, d == 1 << c - 1, count=(c,)),
]


def _is_high_product(selector: Selector, sum_: SSAValue, lhs: SSAValue, rhs: SSAValue) -> bool:
    """Whether it is twice their `smulh`, saturated, which no operator can say."""
    op = selector.foldable(sum_)
    doubles = type(op) is ext.IntrinsicOp and op.intrinsic is Intrinsic.SADD_SAT
    if op is None or not doubles or op.operands[0] is not op.operands[1]:
        return False
    high = op.operands[0].owner
    if type(high) is not ext.IntrinsicOp:
        return False
    return high.intrinsic is Intrinsic.SMULH and {*high.operands} == {lhs, rhs}


fma = intrinsic(Intrinsic.FMA)

PRODUCTS = [
    rule(
        "neon-sqdmulh",
        z | once(lshr(once(x * y), c)),
        same("sqdmulh", x, y),
        when=(c == width - 1, is_short, bits(x) > 8, hint(_is_high_product, z, x, y)),
    ),
    rule("neon-fmls", fma(fneg(x), y, z), multiplying("fmls", z, x, y)),
    rule("neon-fmls-second", fma(x, fneg(y), z), multiplying("fmls", z, x, y)),
    rule("neon-fabd", fabs(once(fsub(x, y))), same("fabd", x, y)),
]

RULES = [*PRODUCTS, *LOGIC, *UNSIGNED, *SIGNED, *NARROWINGS]
