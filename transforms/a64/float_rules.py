"""Float arithmetic and conversions on AArch64."""

from collections.abc import Callable

from ...analysis.terms import Term
from ...dialects.ext import Intrinsic
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.sources import fmadd, fmneg, fmsub, intrinsic
from .forms import a64, floating


def _direct(name: str, operator: Callable[..., Term], mnemonic: str, *operands: Term) -> Rule:
    return rule(f"a64-{name}", operator(*operands), floating(mnemonic)(*operands))


fma = intrinsic(Intrinsic.FMA)

ARITHMETIC = [
    rule("a64-fnmadd", fma(fneg(x), y, fneg(z)), floating("fnmadd")(x, y, z)),
    rule("a64-fma-negated", fma(fneg(x), y, z), floating("fmsub")(x, y, z)),
    rule("a64-fnmsub", fma(x, y, fneg(z)), floating("fnmsub")(x, y, z)),
    rule("a64-fabd", fabs(single_use(fsub(x, y))), floating("fabd")(x, y)),
    rule("a64-fnmul", fneg(single_use(fmul(x, y))), floating("fnmul")(x, y)),
    _direct("fadd", fadd, "fadd", x, y),
    _direct("fsub", fsub, "fsub", x, y),
    _direct("fmul", fmul, "fmul", x, y),
    _direct("fdiv", fdiv, "fdiv", x, y),
    _direct("fneg", fneg, "fneg", x),
    _direct("fabs", fabs, "fabs", x),
    _direct("fmadd", fmadd, "fmadd", x, y, z),
    _direct("fmsub", fmsub, "fmsub", x, y, z),
    _direct("fmneg", fmneg, "fnmul", x, y),
    _direct("fma", fma, "fmadd", x, y, z),
    _direct("minnum", intrinsic(Intrinsic.MINNUM), "fminnm", x, y),
    _direct("maxnum", intrinsic(Intrinsic.MAXNUM), "fmaxnm", x, y),
    _direct("sqrt", intrinsic(Intrinsic.SQRT), "fsqrt", x),
    _direct("floor", intrinsic(Intrinsic.FLOOR), "frintm", x),
    _direct("ceil", intrinsic(Intrinsic.CEIL), "frintp", x),
    _direct("trunc", intrinsic(Intrinsic.TRUNC), "frintz", x),
    _direct("round", intrinsic(Intrinsic.ROUND), "frinta", x),
    _direct("rint", intrinsic(Intrinsic.RINT), "frintx", x),
]


def _to_integer(mnemonic: str) -> Term:
    to_word, to_whole = (floating(f"{mnemonic}_{view}")(x, of=x) for view in "wx")
    return wrapped(by_size({64: to_whole}, to_word))


def _to_float(mnemonic: str, extended: Callable[[Term], Term]) -> Term:
    integer = at_least_32_bits(extended, x)
    from_word, from_whole = (floating(f"{mnemonic}_{view}")(integer) for view in "wx")
    return by_size({64: from_whole}, from_word, of=x)


CONVERSIONS = [
    rule("a64-fptosi", fptosi(x), _to_integer("fcvtzs")),
    rule("a64-fptoui", fptoui(x), _to_integer("fcvtzu")),
    rule("a64-sitofp", sitofp(x), _to_float("scvtf", sign_extended)),
    rule("a64-uitofp", uitofp(x), _to_float("ucvtf", zero_extended)),
    rule("a64-fpext", fpext(x), a64.fcvt_d(x)),
    rule("a64-fptrunc", fptrunc(x), a64.fcvt_s(x)),
]

RULES = [*ARITHMETIC, *CONVERSIONS]
