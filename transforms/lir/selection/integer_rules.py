"""Integer arithmetic on x86-64. A narrow integer is computed in 32 bits."""

from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.ir import SSAValue

from ....analysis.terms import Term
from ....dialects.lir import OPS
from ....rewriting.rules import *
from ....rewriting.rules.selection import *
from ...codegen.conditions import Condition
from ...codegen.selector import Selector
from ...codegen.sources import madd, mneg, msub, mull
from .conditions import compare
from .operands import compute, times, unmasked, word

lir = Instructions(OPS)


def at_either_width(name: str) -> Callable[..., Term]:
    """`*` stands for 32 or 64."""
    narrow, wide = (getattr(lir, name.replace("*", size)) for size in ("32", "64"))
    return sized({64: wide}, narrow)


ADD, ADDI, SUB, SUBI = map(at_either_width, ("add*rr", "add*ri", "sub*rr", "sub*ri"))
LEA, NEG, NOT, IMUL = map(at_either_width, ("lea*", "neg*r", "not*r", "imul*rr"))
AND, OR, XOR = map(at_either_width, ("and*rr", "or*rr", "xor*rr"))
ANDI, ORI, XORI = map(at_either_width, ("and*ri", "or*ri", "xor*ri"))
SHL, SHR, SAR = map(at_either_width, ("shl*rr", "shr*rr", "sar*rr"))
SHLI, SHRI, SARI = map(at_either_width, ("shl*ri", "shr*ri", "sar*ri"))
ROL, ROR, SHLD, SHRD = map(at_either_width, ("rol*rr", "ror*rr", "shld*rr", "shrd*rr"))
ROLI, RORI, SHLDI, SHRDI = map(at_either_width, ("rol*ri", "ror*ri", "shld*ri", "shrd*ri"))
POPCNT, BSWAP, BSF, BSR = map(at_either_width, ("popcnt*r", "bswap*r", "bsf*r", "bsr*r"))

is_small = fits(c, 32)
is_flag, is_number, is_word = bits(x) == 1, bits(x) > 1, bits(x) >= 32

shifted, is_scale_shift = single_use(shl(x, d)), (d > 0, d <= 3)
multiple, is_scale = single_use(x * d), (is_power_of_two(d), d > 1, d <= 8)

ADC, SBB = map(at_either_width, ("adc*ri", "sbb*ri"))


def _after_compare(
    selector: Selector, value: SSAValue, left: SSAValue, right: SSAValue
) -> SSAValue:
    """The register of `value`, with the carry set if `left` is below `right`."""
    register, constant = selector.reg(value), selector.constant(right)
    compare(selector, Condition("ult", left, right if constant is None else constant))
    return register


def _are_in_registers(selector: Selector, *values: SSAValue) -> bool:
    """A load with one use is better off as the operand of an `add`."""
    return not any(type(each.owner) is llvm.LoadOp and each.has_one_use() for each in values)


are_in_registers = hint(_are_in_registers, x, y)

CARRIES = [
    rule(
        f"x86-{name}-{order}",
        operator(x, single_use(zext(single_use(test)))),
        instruction(step(_after_compare, x, y, z), 0),
        when=(is_number, bits(y) >= 32),
    )
    for name, operator, instruction in (("add", add, ADC), ("sub", sub, SBB))
    for order, test in (("below", ult(y, z)), ("above", ugt(z, y)))
]

SUMS = [
    rule(
        "x86-add-shift-offset",
        single_use(y + shifted) + c,
        LEA(y, x, 1 << d, c),
        when=(*is_scale_shift, is_small),
    ),
    rule(
        "x86-add-three",
        single_use(x + y) + c,
        LEA(x, y, 1, c),
        (is_word, is_small, are_in_registers),
    ),
    rule("x86-offset-shift", shifted + c, LEA(None, x, 1 << d, c), (*is_scale_shift, is_small)),
    rule("x86-offset-multiple", multiple + c, LEA(None, x, d, c), (*is_scale, is_small)),
    rule("x86-add-shift", y + shifted, LEA(y, x, 1 << d, 0), when=is_scale_shift),
    rule("x86-add-multiple", y + multiple, LEA(y, x, d, 0), when=is_scale),
    rule("x86-add-immediate", x + c, wrapped(ADDI(x, c)), when=is_small),
    rule("x86-add", x + y, wrapped(ADD(x, y))),
    rule("x86-negate", 0 - x, wrapped(NEG(x))),
    rule("x86-add-negated", x - c, wrapped(ADDI(x, -c)), when=fits(-c, 32)),
    rule("x86-sub-immediate", x - c, wrapped(SUBI(x, c)), when=is_small),
    rule("x86-sub", x - y, wrapped(SUB(x, y))),
]


def _product(selector: Selector, left: SSAValue, right: SSAValue) -> SSAValue:
    if (factor := selector.constant(right)) is not None:
        return times(selector, left, factor)
    return compute(selector, f"imul{word(left)}rr", left, right)


def _signed_high(product: Term) -> Term:
    return known_signed(lir.sar64ri(product, 32), 32)


def _unsigned_high(product: Term) -> Term:
    return known_unsigned(lir.shr64ri(product, 32), 32)


signed_x, signed_y = sign_extended(x), sign_extended(y)
unsigned_x, unsigned_y = zero_extended(x), zero_extended(y)
product = step(_product, x, y)
is_32 = bits(x) == 32

PRODUCTS = [
    rule("x86-mul-constant", x * c, step(times, x, c)),
    rule("x86-mul", x * y, IMUL(x, y)),
    rule("x86-mull", mull(x, c), step(times, x, c)),
    rule("x86-madd-immediate", madd(x, y, c), wrapped(ADDI(product, c)), when=is_small),
    rule("x86-madd", madd(x, y, z), wrapped(ADD(product, z))),
    rule("x86-msub", msub(x, y, z), wrapped(SUB(z, product))),
    rule("x86-mneg", mneg(x, y), wrapped(NEG(product))),
    rule("x86-smulh-constant", smulh(x, c), _signed_high(step(times, signed_x, sext(c))), is_32),
    rule("x86-smulh", smulh(x, y), _signed_high(lir.imul64rr(signed_x, signed_y)), is_32),
    rule(
        "x86-umulh-constant", umulh(x, c), _unsigned_high(step(times, unsigned_x, zext(c))), is_32
    ),
    rule("x86-umulh", umulh(x, y), _unsigned_high(lir.imul64rr(unsigned_x, unsigned_y)), is_32),
]

mask_size = width - ctlz(c | 1)

LOGIC = [
    rule("x86-low-8", x & 0xFF, known_unsigned(lir.movzx32_8rr(x), 8), when=bits(x) > 8),
    rule("x86-low-16", x & 0xFFFF, known_unsigned(lir.movzx32_16rr(x), 16), when=bits(x) > 16),
    rule("x86-low-32", x & 0xFFFFFFFF, lir.mov32rr(x), when=bits(x) > 32),
    rule("x86-mask", x & c, known_unsigned(lir.and32ri(x, c), mask_size), (c >= 0, is_small)),
    # An immediate is signed, so a mask with bit 31 is written as a negative number.
    rule("x86-mask-32", x & c, lir.and32ri(x, c - (1 << 32)), (bits(x) > 32, mask_size == 32)),
    rule("x86-and-immediate", x & c, ANDI(x, c), when=is_small),
    rule("x86-and", x & y, AND(x, y)),
    rule("x86-or-immediate", x | c, ORI(x, c), when=is_small),
    rule("x86-or", x | y, OR(x, y)),
    rule("x86-not", ~x, NOT(x), when=is_number),
    rule("x86-xor-immediate", x ^ c, XORI(x, c), when=is_small),
    rule("x86-xor", x ^ y, XOR(x, y)),
]


signed_word, unsigned_word = (at_least_32_bits(each, x) for each in (sign_extended, zero_extended))
by_y, by_z, by_c = step(unmasked, y), step(unmasked, z), c & width - 1
is_in_range = (is_number, ult(c, width))

SHIFTS = [
    # An `i1` can only be shifted by 0.
    rule("x86-shl-flag", shl(x, y), in_register(x), when=is_flag),
    rule("x86-lshr-flag", lshr(x, y), in_register(x), when=is_flag),
    rule("x86-ashr-flag", ashr(x, y), in_register(x), when=is_flag),
    rule("x86-shl-immediate", shl(x, c), SHLI(x, c), when=is_in_range),
    rule("x86-shl", shl(x, y), SHL(x, by_y), when=is_number),
    rule(
        "x86-lshr-immediate",
        lshr(x, c),
        known_unsigned(SHRI(unsigned_word, c), width - c),
        is_in_range,
    ),
    rule("x86-lshr", lshr(x, y), SHR(unsigned_word, by_y), when=is_number),
    rule("x86-ashr-immediate", ashr(x, c), SARI(signed_word, c), when=is_in_range),
    rule("x86-ashr", ashr(x, y), SAR(signed_word, by_y), when=is_number),
    rule("x86-rotate-left-immediate", fshl(x, x, c), ROLI(x, by_c), when=is_word),
    rule("x86-rotate-left", fshl(x, x, z), ROL(x, by_z), when=is_word),
    rule("x86-rotate-right-immediate", fshr(x, x, c), RORI(x, by_c), when=is_word),
    rule("x86-rotate-right", fshr(x, x, z), ROR(x, by_z), when=is_word),
    rule("x86-fshl-immediate", fshl(x, y, c), SHLDI(x, y, by_c), when=is_word),
    rule("x86-fshl", fshl(x, y, z), SHLD(x, y, by_z), when=is_word),
    rule("x86-fshr-immediate", fshr(x, y, c), SHRDI(y, x, by_c), when=is_word),
    rule("x86-fshr", fshr(x, y, z), SHRD(y, x, by_z), when=is_word),
]


def _found(scan: Term, if_zero: Term) -> Term:
    """A scan of zero finds no bit, and says so in the flags."""
    return lir.cmov32rr(scan, in_register(if_zero), "e")


BITS = [
    rule("x86-ctpop", ctpop(x), POPCNT(x), when=is_word),
    rule("x86-bswap", bswap(x), BSWAP(x), when=is_word),
    rule("x86-cttz", cttz(x), _found(BSF(x), bits(x)), when=is_word),
    rule("x86-ctlz", ctlz(x), lir.xor32ri(_found(BSR(x), 2 * bits(x) - 1), bits(x) - 1), is_word),
]

RULES = [*CARRIES, *SUMS, *PRODUCTS, *LOGIC, *SHIFTS, *BITS]
