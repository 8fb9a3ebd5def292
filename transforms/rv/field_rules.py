"""Bit fields and far constants on RV64GC, in two instructions where it would take more."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from ...analysis.terms import Term
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.selector import Selector
from .integer_rules import ADDI, SLL, SRA, SRL, is_in_range, rv


def _lacks_extension(signed: bool) -> Term:
    def lacks_extension(selector: Selector, value: SSAValue) -> bool:
        return selector.constant(value) is None and not selector.is_extended(value, signed)

    return hint(lacks_extension, x)


is_word = bits(x) >= 32
is_low_mask, mask_size = (d > 0) & is_power_of_two(d + 1), cttz(d + 1)

FIELDS = [
    rule(
        "rv-extract",
        single_use(lshr(x, c)) & d,
        known_unsigned(rv.srli(rv.slli(x, 64 - c - mask_size), 64 - mask_size), mask_size),
        when=(is_word, *is_in_range, is_low_mask, ~fits(d, 12), c + mask_size <= width),
    ),
    rule(
        "rv-extract-masked",
        lshr(single_use(x & d), c),
        known_unsigned(rv.srli(rv.slli(x, 64 - mask_size), 64 - mask_size + c), mask_size - c),
        when=(is_word, *is_in_range, is_low_mask, ~fits(d, 12), c < mask_size),
    ),
    rule(
        "rv-move-field",
        shl(single_use(single_use(lshr(x, c)) & d), e),
        rv.andi(rv.srli(x, c - e), d << e),
        when=(is_word, *is_in_range, ult(e, 11), e < c, ult(d, lshr(2048, e)), ctlz(d) >= c),
    ),
    rule(
        "rv-place-field",
        shl(single_use(x & d), c),
        rv.srli(rv.slli(x, 64 - mask_size), 64 - mask_size - c),
        when=(is_word, *is_in_range, is_low_mask, ~fits(d, 12), c + mask_size < width),
    ),
    rule(
        "rv-place-word",
        shl(single_use(zext(x)), c),
        rv.srli(rv.slli(x, 32), 32 - c),
        when=(bits(x) == 32, bits(c) == 64, c > 0, c < 32, _lacks_extension(signed=False)),
    ),
    rule(
        "rv-lshr-narrow",
        lshr(x, c),
        known_unsigned(rv.srli(rv.slli(x, 48), 48 + c), width - c),
        when=(bits(x) == 16, *is_in_range, _lacks_extension(signed=False)),
    ),
    rule(
        "rv-ashr-narrow",
        ashr(x, c),
        known_signed(rv.srai(rv.slli(x, 64 - bits(x)), 64 - bits(x) + c), width - c),
        when=((bits(x) == 8) | (bits(x) == 16), *is_in_range, _lacks_extension(signed=True)),
    ),
]


def _masked_shift(name: str, shift: Callable[..., Term], instruction: Callable[..., Term]) -> Rule:
    keeps_amount = c & width - 1 == width - 1
    return rule(f"rv-{name}-masked", shift(x, y & c), instruction(x, y), (is_word, keeps_amount))


MASKED_SHIFTS = [
    _masked_shift("shl", shl, SLL),
    _masked_shift("lshr", lshr, SRL),
    _masked_shift("ashr", ashr, SRA),
    *(
        rule(f"rv-{name}-widened", shift(x, zext(y)), instruction(x, y), (is_word, bits(y) >= 8))
        for name, shift, instruction in (
            ("shl", shl, SLL),
            ("lshr", lshr, SRL),
            ("ashr", ashr, SRA),
        )
    ),
]

_half = ashr(c, 1)

FAR_SUM = rule(
    "rv-add-in-two-steps",
    x + c,
    ADDI(ADDI(x, _half), c - _half),
    when=(is_word, ~fits(c, 12), c >= -4096, c <= 4094, outside_loops),
)

RULES = [*FIELDS, *MASKED_SHIFTS, FAR_SUM]
