"""Bit fields on AArch64: a shift and a mask, or two shifts, in one instruction."""

from ...analysis.terms import Term
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from .forms import a64, general

UBFX, UBFIZ, BFI, EXTR = map(general, ("ubfx", "ubfiz", "bfi", "extr"))

BIC, LSL = map(general, ("bic", "lsl"))

is_whole = bits(x) >= 32
is_shift = (c > 0, ult(c, width))


def _is_low_mask(mask: Term) -> Term:
    return (mask > 0) & is_power_of_two(mask + 1)


def _size(low_mask: Term) -> Term:
    return cttz(low_mask + 1)


EXTRACTIONS = [
    rule(
        "a64-keep-low-bits",
        x & single_use(single_use(shl(1, y)) + c),
        BIC(x, LSL(in_register(c), y)),
        when=(is_whole, c == -1),
    ),
    rule(
        "a64-extract-masked",
        lshr(single_use(x & d), c),
        known_unsigned(UBFX(x, c, _size(d >> c)), _size(d >> c)),
        when=(is_whole, *is_shift, _is_low_mask(d >> c)),
    ),
    *(
        rule(
            f"a64-extract-by-{name}",
            shift(single_use(shl(x, c)), d),
            known(instruction(x, d - c, width - d), width - d),
            when=(is_whole, *is_shift, uge(d, c), ult(d, width)),
        )
        for name, shift, instruction, known in (
            ("lshr", lshr, a64.ubfx_x, known_unsigned),
            ("ashr", ashr, a64.sbfx_x, known_signed),
        )
    ),
    rule(
        "a64-extract-from-pair",
        single_use(shl(x, c)) | single_use(lshr(y, d)),
        EXTR(x, y, d),
        when=(is_whole, *is_shift, c + d == width),
    ),
]

_placed = single_use(shl(single_use(y & e), c))
_is_field = (is_whole, *is_shift, _is_low_mask(e), c + _size(e) <= width)

INSERTIONS = [
    rule(
        "a64-insert",
        single_use(x & d) | _placed,
        BFI(x, y, c, _size(e)),
        when=(*_is_field, d == ~(e << c)),
    ),
    rule(
        "a64-insert-low",
        single_use(x & d) | single_use(y & e),
        BFI(x, y, 0, _size(e)),
        when=(is_whole, _is_low_mask(e), d == ~e),
    ),
    rule(
        "a64-insert-high",
        single_use(x & e) | single_use(shl(y, c)),
        BFI(x, y, c, width - c),
        when=(is_whole, *is_shift, e == ~(ones << c)),
    ),
]

_is_extension = (bits(x) > 1, *is_shift, c + bits(x) <= width, bits(c) == 64)

PLACEMENTS = [
    rule(
        "a64-place-masked",
        shl(single_use(x & e), c),
        UBFIZ(x, c, _size(e)),
        when=_is_field,
    ),
    rule(
        "a64-mask-placed",
        single_use(shl(x, c)) & d,
        UBFIZ(x, c, _size(d >> c)),
        when=(is_whole, *is_shift, _is_low_mask(d >> c)),
    ),
    rule(
        "a64-place-signed", shl(single_use(sext(x)), c), a64.sbfiz_x(x, c, bits(x)), _is_extension
    ),
    rule(
        "a64-place-unsigned", shl(single_use(zext(x)), c), a64.ubfiz_x(x, c, bits(x)), _is_extension
    ),
]

RULES = [*EXTRACTIONS, *INSERTIONS, *PLACEMENTS]
