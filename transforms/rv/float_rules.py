"""Float arithmetic and conversions on RV64."""

from collections.abc import Callable

from ...analysis.terms import Term
from ...dialects.ext import Intrinsic
from ...dialects.rv import DYNAMIC_ROUNDING, RV, TOWARD_ZERO
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.sources import fmadd, fmneg, fmsub, intrinsic

rv = Instructions(RV)


def _single_or_double(mnemonic: str) -> Callable[..., Term]:
    """`*` stands for the letter of the format."""
    single, double = (getattr(rv, mnemonic.replace("*", letter)) for letter in "sd")
    return sized({32: single}, double)


FADD, FSUB, FMUL, FDIV = map(_single_or_double, ("fadd_*", "fsub_*", "fmul_*", "fdiv_*"))
FMADD, FNMSUB, FSQRT = map(_single_or_double, ("fmadd_*", "fnmsub_*", "fsqrt_*"))
FSGNJ, FSGNJN, FSGNJX = map(_single_or_double, ("fsgnj_*", "fsgnjn_*", "fsgnjx_*"))
FMIN, FMAX = map(_single_or_double, ("fmin_*", "fmax_*"))

product = FMUL(x, y, DYNAMIC_ROUNDING)

ARITHMETIC = [
    rule("rv-fadd", fadd(x, y), FADD(x, y, DYNAMIC_ROUNDING)),
    rule("rv-fsub", fsub(x, y), FSUB(x, y, DYNAMIC_ROUNDING)),
    rule("rv-fmul", fmul(x, y), product),
    rule("rv-fdiv", fdiv(x, y), FDIV(x, y, DYNAMIC_ROUNDING)),
    rule("rv-fneg", fneg(x), FSGNJN(x, x)),
    rule("rv-fabs", fabs(x), FSGNJX(x, x)),
    rule("rv-fmadd", fmadd(x, y, z), FMADD(x, y, z, DYNAMIC_ROUNDING)),
    rule("rv-fmsub", fmsub(x, y, z), FNMSUB(x, y, z, DYNAMIC_ROUNDING)),
    rule("rv-fmneg", fmneg(x, y), FSGNJN(product, product)),
    rule("rv-fma", intrinsic(Intrinsic.FMA)(x, y, z), FMADD(x, y, z, DYNAMIC_ROUNDING)),
    rule("rv-sqrt", intrinsic(Intrinsic.SQRT)(x), FSQRT(x, DYNAMIC_ROUNDING)),
    rule("rv-copysign", intrinsic(Intrinsic.COPYSIGN)(x, y), FSGNJ(x, y)),
    rule("rv-minnum", intrinsic(Intrinsic.MINNUM)(x, y), FMIN(x, y)),
    rule("rv-maxnum", intrinsic(Intrinsic.MAXNUM)(x, y), FMAX(x, y)),
]


def _to_integer(word: str, whole: str) -> Term:
    to_word, to_whole = (_single_or_double(each)(x, TOWARD_ZERO, of=x) for each in (word, whole))
    return wrapped(by_size({64: to_whole}, to_word))


def _to_float(word: str, whole: str, extended: Callable[[Term], Term]) -> Term:
    fields = at_least_32_bits(extended, x), DYNAMIC_ROUNDING
    from_word, from_whole = (_single_or_double(each)(*fields) for each in (word, whole))
    return by_size({64: from_whole}, from_word, of=x)


CONVERSIONS = [
    rule("rv-fptosi", fptosi(x), _to_integer("fcvt_w_*", "fcvt_l_*")),
    rule("rv-fptoui", fptoui(x), _to_integer("fcvt_wu_*", "fcvt_lu_*")),
    rule("rv-sitofp", sitofp(x), _to_float("fcvt_*_w", "fcvt_*_l", sign_extended)),
    rule("rv-uitofp", uitofp(x), _to_float("fcvt_*_wu", "fcvt_*_lu", zero_extended)),
    rule("rv-fpext", fpext(x), rv.fcvt_d_s(x, DYNAMIC_ROUNDING)),
    rule("rv-fptrunc", fptrunc(x), rv.fcvt_s_d(x, DYNAMIC_ROUNDING)),
]

RULES = [*ARITHMETIC, *CONVERSIONS]
