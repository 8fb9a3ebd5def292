"""Integer arithmetic on RV64. The word instructions keep an `i32` sign-extended."""

from collections.abc import Callable

from ...analysis.terms import Term
from ...dialects.rv import RV, X0
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.sources import madd, mneg, msub, mull, mull_add, mull_sub

rv = Instructions(RV)


def word_or_whole(mnemonic: str) -> Callable[..., Term]:
    return sized({32: getattr(rv, f"{mnemonic}w")}, getattr(rv, mnemonic))


ADD, ADDI, SUB, MUL = map(word_or_whole, ("add", "addi", "sub", "mul"))
SLL, SRL, SRA = map(word_or_whole, ("sll", "srl", "sra"))
SLLI, SRLI, SRAI = map(word_or_whole, ("slli", "srli", "srai"))
DIV, DIVU, REM, REMU = map(word_or_whole, ("div", "divu", "rem", "remu"))

is_small = fits(c, 12)
is_in_range = (c > 0, ult(c, width))
is_flag, is_number = bits(x) == 1, bits(x) > 1
signed_x, signed_y = (at_least_32_bits(sign_extended, each) for each in (x, y))
unsigned_x, unsigned_y = (at_least_32_bits(zero_extended, each) for each in (x, y))

SUMS = [
    rule("rv-add-immediate", x + c, wrapped(ADDI(x, c)), when=is_small),
    rule("rv-add", x + y, wrapped(ADD(x, y))),
    rule("rv-sub-immediate", x - c, wrapped(ADDI(x, -c)), when=fits(-c, 12)),
    rule("rv-sub", x - y, wrapped(SUB(x, y))),
]

PRODUCTS = [
    rule("rv-mul-by-shift", x * c, SLLI(x, cttz(c)), when=(is_power_of_two(c), c > 0)),
    rule("rv-mul", x * y, MUL(x, y)),
    rule("rv-mull-in-loop", mull(x, c), MUL(x, in_register(c)), when=in_loop),
    rule("rv-mull-add", mull_add(x, c), ADD(x, rv.slli(x, c)), when=is_in_range),
    rule("rv-mull-sub", mull_sub(x, c), SUB(x, rv.slli(x, c)), when=is_in_range),
    rule("rv-madd", madd(x, y, z), wrapped(ADD(z, rv.mul(x, y)))),
    rule("rv-msub", msub(x, y, z), wrapped(SUB(z, rv.mul(x, y)))),
    rule("rv-mneg", mneg(x, y), wrapped(SUB(X0, rv.mul(x, y)))),
    rule("rv-smulh", smulh(x, y), rv.mulh(x, y), when=bits(x) == 64),
    rule("rv-umulh", umulh(x, y), rv.mulhu(x, y), when=bits(x) == 64),
    rule("rv-smulh-word", smulh(x, y), rv.srai(rv.mul(x, y), 32), when=bits(x) == 32),
    rule(
        "rv-umulh-word",
        umulh(x, y),
        rv.srai(rv.mul(zero_extended(x), zero_extended(y)), 32),
        when=bits(x) == 32,
    ),
]

DIVISIONS = [
    rule("rv-sdiv", sdiv(x, y), wrapped(DIV(signed_x, signed_y))),
    rule("rv-srem", srem(x, y), wrapped(REM(signed_x, signed_y))),
    rule("rv-udiv", udiv(x, y), wrapped(DIVU(unsigned_x, unsigned_y))),
    rule("rv-urem", urem(x, y), wrapped(REMU(unsigned_x, unsigned_y))),
]

mask_size = width - ctlz(c)

LOGIC = [
    rule("rv-mask-immediate", x & c, known_unsigned(rv.andi(x, c), mask_size), (c > 0, is_small)),
    rule("rv-mask", x & c, known_unsigned(rv.and_(x, in_register(c)), mask_size), when=c > 0),
    rule("rv-and-immediate", x & c, rv.andi(x, c), when=is_small),
    rule("rv-and", x & y, rv.and_(x, y)),
    rule("rv-or-immediate", x | c, rv.ori(x, c), when=is_small),
    rule("rv-or", x | y, rv.or_(x, y)),
    rule("rv-xor-immediate", x ^ c, rv.xori(x, c), when=is_small),
    rule("rv-xor", x ^ y, rv.xor(x, y)),
]

SHIFTS = [
    # An `i1` can only be shifted by 0.
    rule("rv-shl-flag", shl(x, y), in_register(x), when=is_flag),
    rule("rv-lshr-flag", lshr(x, y), in_register(x), when=is_flag),
    rule("rv-ashr-flag", ashr(x, y), in_register(x), when=is_flag),
    rule("rv-shl-immediate", shl(x, c), SLLI(x, c), when=is_in_range),
    rule("rv-shl", shl(x, y), SLL(x, y), when=is_number),
    rule(
        "rv-lshr-immediate", lshr(x, c), known_unsigned(SRLI(unsigned_x, c), width - c), is_in_range
    ),
    rule("rv-lshr", lshr(x, y), SRL(unsigned_x, y), when=is_number),
    rule("rv-ashr-immediate", ashr(x, c), known_signed(SRAI(signed_x, c), width - c), is_in_range),
    rule("rv-ashr", ashr(x, y), SRA(signed_x, y), when=is_number),
]

RULES = [*SUMS, *PRODUCTS, *DIVISIONS, *LOGIC, *SHIFTS]
