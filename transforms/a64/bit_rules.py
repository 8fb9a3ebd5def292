"""Logic, shifts and the counting of bits on AArch64."""

from collections.abc import Callable

from ...analysis.terms import Term
from ...dialects.a64 import XZR
from ...dialects.a64.immediates import is_bitmask
from ...dialects.ext import Intrinsic
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.sources import intrinsic
from .forms import ROTATED, SHIFTED, SHIFTED_RIGHT, a64, floating, general, is_better_shifted

AND, ORR, EOR, BIC, ORN, EON = map(general, ("and", "orr", "eor", "bic", "orn", "eon"))
LSL, LSR, ASR, ROR, EXTR, UBFX = map(general, ("lsl", "lsr", "asr", "ror", "extr", "ubfx"))
SUB, CLZ, RBIT, REV = map(general, ("sub", "clz", "rbit", "rev"))


def _is_bitmask(mask: int, size: int) -> bool:
    return is_bitmask(mask, max(size, 32))


is_immediate = computed(_is_bitmask, c, width) != 0
is_flag, is_number, is_whole = bits(x) == 1, bits(x) > 1, bits(x) >= 32
mask_size, field_size = width - ctlz(c), cttz(d + 1)

MASKS = [
    *(
        rule(
            f"a64-extract-{form.name}",
            form.source & d,
            known_unsigned(UBFX(y, c, field_size), field_size),
            when=(d > 0, is_power_of_two(d + 1), c + field_size <= width, *form.when),
        )
        for form in SHIFTED_RIGHT
    ),
    rule("a64-mask-immediate", x & c, known_unsigned(AND(x, c), mask_size), (c > 0, is_immediate)),
    rule("a64-mask", x & c, known_unsigned(AND(x, in_register(c)), mask_size), when=c > 0),
]

INVERSIONS = [
    rule("a64-not-flag", x ^ true, a64.eor_w(x, 1)),
    *(
        rule(
            f"a64-not-{form.name}", ~form.source, ORN(XZR, *form.fields), (bits(y) > 1, *form.when)
        )
        for form in SHIFTED
    ),
    rule("a64-not", ~x, ORN(XZR, x), when=is_number),
]


def _logic(
    name: str, join: Callable[..., Term], plain: Callable[..., Term], inverting: Callable[..., Term]
) -> list[Rule]:
    """`inverting` is the instruction that inverts its second operand first."""
    inverted_shifts = [
        rule(
            f"a64-{name}-not-{form.name}",
            join(x, ~form.source),
            inverting(x, *form.fields),
            when=(is_number, *form.when),
        )
        for form in SHIFTED
    ]
    shifts = [
        rule(
            f"a64-{name}-{form.name}",
            join(x, form.source),
            plain(x, *form.fields),
            when=(*form.when, hint(is_better_shifted, form.source, x)),
        )
        for form in (*SHIFTED, *ROTATED)
    ]
    return [
        rule(f"a64-{name}-immediate", join(x, c), plain(x, c), when=is_immediate),
        *inverted_shifts,
        rule(f"a64-{name}-not", join(x, ~y), inverting(x, y), when=is_number),
        *shifts,
        rule(f"a64-{name}", join(x, y), plain(x, y)),
    ]


LOGIC = [
    *_logic("and", and_, AND, BIC),
    *_logic("or", or_, ORR, ORN),
    *_logic("xor", xor, EOR, EON),
]

is_in_range, rest = (is_number, ult(c, width)), width - c
amount_mask = select(bits(x) == 64, 63, 31)
"""The bits of an amount that the instructions read."""


def _shifts(
    name: str, shift: Callable[..., Term], instruction: Callable[..., Term], value: Term
) -> list[Rule]:
    keeps_amount = c & amount_mask == amount_mask
    return [
        rule(f"a64-{name}-flag", shift(x, y), in_register(x), when=is_flag),
        rule(
            f"a64-{name}-masked", shift(x, y & c), instruction(value, y), (is_number, keeps_amount)
        ),
        rule(
            f"a64-{name}-masked-widened",
            shift(x, zext(y & c)),
            instruction(value, y),
            when=(is_whole, bits(y) >= 8, c & 63 == 63),
        ),
        rule(
            f"a64-{name}-widened",
            shift(x, zext(y)),
            instruction(value, y),
            (is_whole, bits(y) >= 8),
        ),
        rule(f"a64-{name}", shift(x, y), instruction(value, y), when=is_number),
    ]


# A bit field is extended to 64 bits, which later rules can use.
unsigned_field = by_size({32: a64.lsr_w(x, c), 64: a64.lsr_x(x, c)}, a64.ubfx_x(x, c, rest))
signed_field = by_size({64: a64.asr_x(x, c)}, a64.sbfx_x(x, c, rest))

SHIFTS = [
    rule("a64-shl-immediate", shl(x, c), LSL(x, c), when=is_in_range),
    rule("a64-lshr-immediate", lshr(x, c), known_unsigned(unsigned_field, rest), when=is_in_range),
    rule("a64-ashr-immediate", ashr(x, c), known_signed(signed_field, rest), when=is_in_range),
    *_shifts("shl", shl, LSL, x),
    *_shifts("lshr", lshr, LSR, at_least_32_bits(zero_extended, x)),
    *_shifts("ashr", ashr, ASR, at_least_32_bits(sign_extended, x)),
]

turn = c & width - 1
inverted_z = ORN(XZR, z)

FUNNEL_SHIFTS = [
    rule("a64-fshl-nothing", fshl(x, y, c), in_register(x), when=(is_whole, turn == 0)),
    rule("a64-fshr-nothing", fshr(x, y, c), in_register(y), when=(is_whole, turn == 0)),
    rule("a64-fshl-immediate", fshl(x, y, c), EXTR(x, y, width - turn), when=(is_whole, turn != 0)),
    rule("a64-fshr-immediate", fshr(x, y, c), EXTR(x, y, turn), when=is_whole),
    rule("a64-rotate-left", fshl(x, x, z), ROR(x, SUB(XZR, z)), when=is_whole),
    rule("a64-rotate-right", fshr(x, x, z), ROR(x, z), when=is_whole),
    # Shifting by 1 and then by the inverse is right for an amount of 0 too.
    rule("a64-fshl", fshl(x, y, z), ORR(LSL(x, z), LSR(LSR(y, 1), inverted_z)), when=is_whole),
    rule("a64-fshr", fshr(x, y, z), ORR(LSR(y, z), LSL(LSL(x, 1), inverted_z)), when=is_whole),
]

ones_by_byte = a64.cnt_v(floating("fmov_to")(x))

COUNTS_AND_REVERSALS = [
    rule("a64-ctlz", ctlz(x), CLZ(x), when=is_whole),
    rule("a64-cttz", cttz(x), CLZ(RBIT(x)), when=is_whole),
    rule("a64-ctpop", ctpop(x), a64.fmov_from_s(a64.addv_v(ones_by_byte)), when=is_whole),
    rule("a64-bswap", bswap(x), REV(x), when=is_whole),
    rule("a64-bitreverse", intrinsic(Intrinsic.BITREVERSE)(x), RBIT(x), when=is_whole),
]

RULES = [*MASKS, *INVERSIONS, *LOGIC, *SHIFTS, *FUNNEL_SHIFTS, *COUNTS_AND_REVERSALS]
