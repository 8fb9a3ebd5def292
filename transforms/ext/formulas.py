"""Each integer intrinsic, at any width, in terms of plain ops and of simpler intrinsics.

A formula for an unusual width uses the same intrinsic at 32 or 64 bits where it can, since the
CPU may have that. Expanding what a formula makes, again and again, comes to an end.
"""

from collections.abc import Callable

from xdsl.dialects.builtin import Float32Type

from ...dialects.ext import Intrinsic, IntrinsicOp
from ...dialects.ext.build import integer_type
from ...dialects.interfaces import Operator
from ..ssa.edit.builder import Builder
from ..ssa.edit.ops import replace
from .terms import Term

WORD_WIDTHS = (32, 64)


def _word(width: int) -> int:
    return 32 if width <= 32 else 64


def _halves(x: Term) -> tuple[Term, Term]:
    """The low 64 bits, and the rest."""
    return x.resize(64), (x >> 64).resize(x.width - 64)


def _stripes(run: int, width: int) -> int:
    """Runs of ones and zeros by turns: 0x5555... for 1, 0x3333... for 2."""
    return ((1 << width) - 1) // ((1 << run) + 1)


def _population(x: Term) -> Term:
    width = x.width
    if width > 64:
        low, high = (half.call(Intrinsic.CTPOP).resize(width) for half in _halves(x))
        return low + high
    if width not in WORD_WIDTHS:
        return x.resize(_word(width)).call(Intrinsic.CTPOP).resize(width)
    x = x - ((x >> 1) & _stripes(1, width))
    x = (x & _stripes(2, width)) + ((x >> 2) & _stripes(2, width))
    x = (x + (x >> 4)) & _stripes(4, width)
    return (x * ((1 << width) // 255)) >> (width - 8)


def _zeros_across(intrinsic: Intrinsic, first: Term, second: Term, width: int) -> Term:
    """Count zeros in `first`, and go on in `second` if there is nothing else."""
    inner, outer = (half.call(intrinsic).resize(width) for half in (first, second))
    return first.compare("eq", 0).select(outer + first.width, inner)


def _leading_zeros(x: Term) -> Term:
    width = x.width
    if width > 64:
        low, high = _halves(x)
        return _zeros_across(Intrinsic.CTLZ, high, low, width)
    if width not in WORD_WIDTHS:
        word = _word(width)
        return (x.resize(word).call(Intrinsic.CTLZ) - (word - width)).resize(width)
    for step in range(width.bit_length() - 1):
        x = x | (x >> (1 << step))
    return (~x).call(Intrinsic.CTPOP)


def _trailing_zeros(x: Term) -> Term:
    width = x.width
    if width > 64:
        return _zeros_across(Intrinsic.CTTZ, *_halves(x), width)
    if width not in WORD_WIDTHS:
        return (x.resize(_word(width)) | (1 << width)).call(Intrinsic.CTTZ).resize(width)
    return (~x & (x - 1)).call(Intrinsic.CTPOP)


def _reversal(intrinsic: Intrinsic) -> Callable[[Term], Term]:
    def swap_runs(x: Term, run: int) -> Term:
        if 2 * run == x.width:
            return (x >> run) | (x << run)
        mask = _stripes(run, x.width)
        return ((x >> run) & mask) | ((x & mask) << run)

    def reverse(x: Term) -> Term:
        width = x.width
        if width > 64:
            low, high = (half.call(intrinsic).resize(width) for half in _halves(x))
            return (low << (width - 64)) | high
        if width not in WORD_WIDTHS:
            word = _word(width)
            return (x.resize(word).call(intrinsic) >> (word - width)).resize(width)
        for run in (8, 16, 32)[: width // 32 + 1] if intrinsic is Intrinsic.BSWAP else (1, 2, 4):
            x = swap_runs(x, run)
        return x if intrinsic is Intrinsic.BSWAP else x.call(Intrinsic.BSWAP)

    return reverse


def _funnel(to_left: bool) -> Callable[[Term, Term, Term], Term]:
    def shift(high: Term, low: Term, amount: Term) -> Term:
        width = high.width
        is_power = not width & (width - 1)
        amount = amount & (width - 1) if is_power else amount.apply(Operator.UREM, width)
        if amount.known == 0 or width == 1:
            return high if to_left else low
        if amount.known is not None or (is_power and high.value is low.value):
            rest = -amount & (width - 1) if is_power else amount.like(width) - amount
        else:  # Two steps, as one by the whole width is not defined.
            rest = amount.like(width - 1) - amount
            high, low = (high, low >> 1) if to_left else (high << 1, low)
        return (high << amount) | (low >> rest) if to_left else (high << rest) | (low >> amount)

    return shift


def _high_product(signed: bool) -> Callable[[Term, Term], Term]:
    def multiply(a: Term, b: Term) -> Term:
        width = a.width
        if width != 64:
            wide = _word(2 * width) if width <= 32 else 2 * width
            return ((a.resize(wide, signed) * b.resize(wide, signed)) >> width).resize(width)
        if signed:
            return a.call(Intrinsic.UMULH, b) - (a.ashr(63) & b) - (b.ashr(63) & a)
        mask = (1 << 32) - 1
        first = (a >> 32) * (b & mask) + (((a & mask) * (b & mask)) >> 32)
        second = (a & mask) * (b >> 32) + (first & mask)
        return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)

    return multiply


def _chooser(predicate: str) -> Callable[[Term, Term], Term]:
    return lambda a, b: a.compare(predicate, b).select(a, b)


def _absolute(x: Term) -> Term:
    sign = x.ashr(x.width - 1)
    return (x ^ sign) - sign


def _with_sign(magnitude: Term, sign: Term | None = None) -> Term:
    type_ = magnitude.value.type
    bits = integer_type(32 if isinstance(type_, Float32Type) else 64)
    top = 1 << (bits.width.data - 1)
    result = magnitude.convert(Operator.BITCAST, bits) & (top - 1)
    if sign is not None:
        result = result | (sign.convert(Operator.BITCAST, bits) & top)
    return result.convert(Operator.BITCAST, type_)


FORMULAS: dict[Intrinsic, Callable[..., Term]] = {
    Intrinsic.SMIN: _chooser("slt"),
    Intrinsic.SMAX: _chooser("sgt"),
    Intrinsic.UMIN: _chooser("ult"),
    Intrinsic.UMAX: _chooser("ugt"),
    Intrinsic.ABS: _absolute,
    Intrinsic.SMULH: _high_product(signed=True),
    Intrinsic.UMULH: _high_product(signed=False),
    Intrinsic.CTPOP: _population,
    Intrinsic.CTLZ: _leading_zeros,
    Intrinsic.CTTZ: _trailing_zeros,
    Intrinsic.BSWAP: _reversal(Intrinsic.BSWAP),
    Intrinsic.BITREVERSE: _reversal(Intrinsic.BITREVERSE),
    Intrinsic.FSHL: _funnel(to_left=True),
    Intrinsic.FSHR: _funnel(to_left=False),
    Intrinsic.FABS: _with_sign,
    Intrinsic.COPYSIGN: _with_sign,
}


def expand(op: IntrinsicOp, builder: Builder, keeps: Callable[[IntrinsicOp], bool]) -> None:
    """Replace `op` by its formula, and likewise the intrinsics in that, unless `keeps` them."""
    pending = [op]
    while pending:
        op = pending.pop()
        builder.before(op).made.clear()
        result = FORMULAS[op.intrinsic](*(Term(each, builder) for each in op.args))
        replace(op, [result.value])
        pending += [new for new in builder.made if type(new) is IntrinsicOp and not keeps(new)]
