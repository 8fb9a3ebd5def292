"""Float arithmetic and conversions on x86-64, in SSE."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from ....analysis.terms import Term
from ....dialects.ext import Intrinsic
from ....dialects.ext.layout import size_of
from ....dialects.lir import OPS
from ....rewriting.rules import *
from ....rewriting.rules.selection import *
from ...codegen.selector import Selector
from ...codegen.sources import fmadd, fmneg, fmsub, intrinsic
from .operands import float_bits

lir = Instructions(OPS)


def _single_or_double(name: str) -> Callable[..., Term]:
    """`*` stands for `ss` or `sd`."""
    single, double = (getattr(lir, name.replace("*", suffix)) for suffix in ("ss", "sd"))
    return sized({32: single}, double)


ADD, SUB, MUL, DIV = map(_single_or_double, ("add*rr", "sub*rr", "mul*rr", "div*rr"))
MIN, MAX, CMP = map(_single_or_double, ("min*rr", "max*rr", "cmp*rri"))
SQRT, ROUND = map(_single_or_double, ("sqrt*rr", "round*ri"))
FROM_32, FROM_64 = map(_single_or_double, ("cvtsi2*32rr", "cvtsi2*64rr"))
TO_32, TO_64 = map(_single_or_double, ("cvtt*2si32rr", "cvtt*2si64rr"))

DOWN, UP, TOWARD_ZERO, BY_CURRENT_MODE = 9, 10, 11, 4
"""The immediates of `roundss`."""


def _sign_bit(selector: Selector, like: SSAValue) -> SSAValue:
    return float_bits(selector, 1 << 8 * size_of(like.type) - 1, like.type)


def _all_but_sign_bit(selector: Selector, like: SSAValue) -> SSAValue:
    return float_bits(selector, (1 << 8 * size_of(like.type) - 1) - 1, like.type)


def _two_to_the_63(selector: Selector, like: SSAValue) -> SSAValue:
    return selector.floating(2.0**63, like.type)


sign_bit = step(_sign_bit, x)
magnitude = lir.andpsrr(x, step(_all_but_sign_bit, x))

UNORDERED = 3
lacks_y = CMP(y, y, UNORDERED)


def _unless_y_is_nan(extreme: Term) -> Term:
    """The instruction gives its second source if either is a NaN."""
    return lir.orpsrr(lir.andpsrr(lacks_y, x), lir.andnpsrr(lacks_y, extreme))


ARITHMETIC = [
    rule("x86-fadd", fadd(x, y), ADD(x, y)),
    rule("x86-fsub", fsub(x, y), SUB(x, y)),
    rule("x86-fmul", fmul(x, y), MUL(x, y)),
    rule("x86-fdiv", fdiv(x, y), DIV(x, y)),
    rule("x86-fneg", fneg(x), lir.xorpsrr(x, sign_bit)),
    rule("x86-fabs", fabs(x), magnitude),
    rule(
        "x86-copysign",
        intrinsic(Intrinsic.COPYSIGN)(x, y),
        lir.orpsrr(magnitude, lir.andpsrr(y, sign_bit)),
    ),
    rule("x86-fmadd", fmadd(x, y, z), ADD(z, MUL(x, y))),
    rule("x86-fmsub", fmsub(x, y, z), SUB(z, MUL(x, y))),
    rule("x86-fmneg", fmneg(x, y), lir.xorpsrr(MUL(x, y), sign_bit)),
    rule("x86-minnum", intrinsic(Intrinsic.MINNUM)(x, y), _unless_y_is_nan(MIN(x, y))),
    rule("x86-maxnum", intrinsic(Intrinsic.MAXNUM)(x, y), _unless_y_is_nan(MAX(x, y))),
    rule("x86-sqrt", intrinsic(Intrinsic.SQRT)(x), SQRT(x)),
    rule("x86-floor", intrinsic(Intrinsic.FLOOR)(x), ROUND(x, DOWN)),
    rule("x86-ceil", intrinsic(Intrinsic.CEIL)(x), ROUND(x, UP)),
    rule("x86-ftrunc", intrinsic(Intrinsic.TRUNC)(x), ROUND(x, TOWARD_ZERO)),
    rule("x86-rint", intrinsic(Intrinsic.RINT)(x), ROUND(x, BY_CURRENT_MODE)),
]

cleared = lir.zero_xmm()
"""A conversion keeps the rest of its destination, and should not wait for what was there."""

to_32, to_64 = TO_32(x, of=x), TO_64(x, of=x)
# From 2^63 up, `to_64` is just the top bit, and the rest comes from what lies above that.
excess = TO_64(SUB(x, step(_two_to_the_63, x), of=x), of=x)
to_unsigned_64 = lir.or64rr(to_64, lir.and64rr(excess, lir.sar64ri(to_64, 63)))

CONVERSIONS = [
    rule("x86-fpext", fpext(x), lir.cvtss2sdrr(x)),
    rule("x86-fptrunc", fptrunc(x), lir.cvtsd2ssrr(x)),
    rule("x86-fptosi", fptosi(x), wrapped(by_size({64: to_64}, to_32))),
    rule("x86-fptoui", fptoui(x), wrapped(by_size({64: to_unsigned_64}, to_64))),
    rule("x86-sitofp-32", sitofp(x), FROM_32(cleared, x), when=bits(x) == 32),
    rule("x86-sitofp", sitofp(x), FROM_64(cleared, sign_extended(x))),
    rule("x86-uitofp", uitofp(x), FROM_64(cleared, zero_extended(x)), when=bits(x) < 64),
]

RULES = [*ARITHMETIC, *CONVERSIONS]
