"""Each integer intrinsic, at any width, in terms of plain ops and of simpler intrinsics.

A formula for an unusual width uses the same intrinsic at 32 or 64 bits where it can, since the
CPU may have that. Expanding what a formula makes, again and again, comes to an end.
"""

from collections.abc import Callable

from ...analysis.folding import unsigned
from ...analysis.terms import Term
from ...dialects.ext import Intrinsic
from ...dialects.interfaces import Operator as Op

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
        low, high = (half.apply(Op.CTPOP).resize(width) for half in _halves(x))
        return low + high
    if width not in WORD_WIDTHS:
        return x.resize(_word(width)).apply(Op.CTPOP).resize(width)
    x = x - ((x >> 1) & _stripes(1, width))
    x = (x & _stripes(2, width)) + ((x >> 2) & _stripes(2, width))
    x = (x + (x >> 4)) & _stripes(4, width)
    return (x * ((1 << width) // 255)) >> (width - 8)


def _zeros_across(operator: Op, first: Term, second: Term, width: int) -> Term:
    """Count zeros in `first`, and go on in `second` if there is nothing else."""
    inner, outer = (half.apply(operator).resize(width) for half in (first, second))
    return (first == 0).choose(outer + first.width, inner)


def _leading_zeros(x: Term) -> Term:
    width = x.width
    if width > 64:
        low, high = _halves(x)
        return _zeros_across(Op.CTLZ, high, low, width)
    if width not in WORD_WIDTHS:
        word = _word(width)
        return (x.resize(word).apply(Op.CTLZ) - (word - width)).resize(width)
    for step in range(width.bit_length() - 1):
        x = x | (x >> (1 << step))
    return (~x).apply(Op.CTPOP)


def _trailing_zeros(x: Term) -> Term:
    width = x.width
    if width > 64:
        return _zeros_across(Op.CTTZ, *_halves(x), width)
    if width not in WORD_WIDTHS:
        return (x.resize(_word(width)) | (1 << width)).apply(Op.CTTZ).resize(width)
    return (~x & (x - 1)).apply(Op.CTPOP)


def _reversal(operator: Op) -> Callable[[Term], Term]:
    def swap_runs(x: Term, run: int) -> Term:
        if 2 * run == x.width:
            return (x >> run) | (x << run)
        mask = _stripes(run, x.width)
        return ((x >> run) & mask) | ((x & mask) << run)

    def reverse(x: Term) -> Term:
        width = x.width
        if width > 64:
            low, high = (half.apply(operator).resize(width) for half in _halves(x))
            return (low << (width - 64)) | high
        if width not in WORD_WIDTHS:
            word = _word(width)
            return (x.resize(word).apply(operator) >> (word - width)).resize(width)
        for run in (8, 16, 32)[: width // 32 + 1] if operator is Op.BSWAP else (1, 2, 4):
            x = swap_runs(x, run)
        return x if operator is Op.BSWAP else x.apply(Op.BSWAP)

    return reverse


def _funnel(to_left: bool) -> Callable[[Term, Term, Term], Term]:
    def shift(high: Term, low: Term, amount: Term) -> Term:
        width = high.width
        is_power = not width & (width - 1)
        if amount.known is not None:
            amount = amount.like(unsigned(amount.known, width) % width)
        else:
            amount = amount & (width - 1) if is_power else amount.apply(Op.UREM, width)
        if amount.known == 0 or width == 1:
            return high if to_left else low
        if amount.known is not None or (is_power and high is low):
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
            return a.apply(Op.UMULH, b) - (a.ashr(63) & b) - (b.ashr(63) & a)
        mask = (1 << 32) - 1
        first = (a >> 32) * (b & mask) + (((a & mask) * (b & mask)) >> 32)
        second = (a & mask) * (b >> 32) + (first & mask)
        return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)

    return multiply


def _chooser(comparison: Op) -> Callable[[Term, Term], Term]:
    return lambda a, b: a.test(comparison, b).choose(a, b)


def _absolute(x: Term) -> Term:
    sign = x.ashr(x.width - 1)
    return (x ^ sign) - sign


def _signed_saturation(operator: Op) -> Callable[[Term, Term], Term]:
    def saturate(a: Term, b: Term) -> Term:
        wrapped = a.apply(operator, b)
        overflow = (a ^ wrapped) & (b ^ wrapped if operator is Op.ADD else a ^ b)
        limit = wrapped.ashr(a.width - 1) ^ (1 << (a.width - 1))
        return (overflow < 0).choose(limit, wrapped)

    return saturate


def with_sign(magnitude: Term, sign: Term | None = None) -> Term:
    """`copysign`, or else `fabs`, on the bits of floats."""
    top = 1 << (magnitude.width - 1)
    return magnitude & (top - 1) if sign is None else (magnitude & (top - 1)) | (sign & top)


FORMULAS: dict[Op, Callable[..., Term]] = {
    Op.SMIN: _chooser(Op.SLT),
    Op.SMAX: _chooser(Op.SGT),
    Op.UMIN: _chooser(Op.ULT),
    Op.UMAX: _chooser(Op.UGT),
    Op.ABS: _absolute,
    Op.SMULH: _high_product(signed=True),
    Op.UMULH: _high_product(signed=False),
    Op.CTPOP: _population,
    Op.CTLZ: _leading_zeros,
    Op.CTTZ: _trailing_zeros,
    Op.BSWAP: _reversal(Op.BSWAP),
    Op.BITREVERSE: _reversal(Op.BITREVERSE),
    Op.FSHL: _funnel(to_left=True),
    Op.FSHR: _funnel(to_left=False),
}
SATURATING: dict[Intrinsic, Callable[..., Term]] = {
    Intrinsic.SADD_SAT: _signed_saturation(Op.ADD),
    Intrinsic.SSUB_SAT: _signed_saturation(Op.SUB),
    Intrinsic.UADD_SAT: lambda a, b: a.apply(Op.UMIN, ~b) + b,
    Intrinsic.USUB_SAT: lambda a, b: a.apply(Op.UMAX, b) - b,
}


def formula_for(intrinsic: Intrinsic) -> Callable[..., Term] | None:
    return None if intrinsic.on_floats else SATURATING.get(intrinsic) or FORMULAS[Op(intrinsic)]
