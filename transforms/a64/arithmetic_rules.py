"""Sums, products and divisions on AArch64."""

from collections.abc import Callable
from dataclasses import dataclass

from ...analysis.terms import Term
from ...dialects.a64 import XZR
from ...dialects.a64.immediates import is_arithmetic
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.sources import madd, mneg, msub, mull_add, mull_sub
from .choice_rules import ADD_FLAG, NEGATE_FLAG
from .forms import EXTENDED, SHIFTED, a64, general, is_better_addend
from .operands import or_zero

ADD, SUB, LSL = map(general, ("add", "sub", "lsl"))
MUL, MNEG, MADD, MSUB = map(general, ("mul", "mneg", "madd", "msub"))
SDIV, UDIV = map(general, ("sdiv", "udiv"))

is_small, is_small_negated = computed(is_arithmetic, c) != 0, computed(is_arithmetic, -c) != 0
is_in_range = (c > 0, ult(c, width))

IMMEDIATE_SUMS = [
    rule("a64-add-immediate", x + c, wrapped(ADD(x, c)), when=is_small),
    rule("a64-add-negative", x + c, wrapped(SUB(x, -c)), when=is_small_negated),
    rule("a64-sub-immediate", x - c, wrapped(SUB(x, c)), when=is_small),
    rule("a64-sub-negative", x - c, wrapped(ADD(x, -c)), when=is_small_negated),
]


def _in_two_steps(name: str, instruction: Callable[..., Term], amount: Term) -> Rule:
    """One instruction fewer than making the constant, which only a loop gets for nothing."""
    target = instruction(instruction(x, amount & 0xFFF000), amount & 0xFFF)
    when = bits(x) >= 32, amount > 0xFFFF, amount <= 0xFFFFFF, outside_loops
    return rule(f"a64-{name}-in-two-steps", x + c, target, when)


LONG_IMMEDIATE_SUMS = [_in_two_steps("add", ADD, c), _in_two_steps("sub", SUB, -c)]

NEGATIONS_WITH_SHIFT = [
    rule(f"a64-neg-{form.name}", -form.source, wrapped(SUB(XZR, *form.fields)), form.when)
    for form in SHIFTED
]
SUMS_WITH_MODIFIER = [
    rule(
        f"a64-add-{form.name}",
        x + form.source,
        wrapped(ADD(x, *form.fields)),
        when=(*form.when, hint(is_better_addend, form.source, x)),
    )
    for form in (*EXTENDED, *SHIFTED)
]
DIFFERENCES_WITH_MODIFIER = [
    rule(f"a64-sub-{form.name}", x - form.source, wrapped(SUB(x, *form.fields)), form.when)
    for form in (*EXTENDED, *SHIFTED)
]


@dataclass(frozen=True)
class Factors:
    """Two factors, and the instructions that add their product to a register, or subtract it."""

    suffix: str
    sources: tuple[Term, Term]
    fields: tuple[Term, Term]
    adding: Callable[..., Term]
    subtracting: Callable[..., Term]
    when: tuple[Term, ...] = ()


words, word = (bits(x) == 32, bits(y) == 32), in_register(c.low(32))
low_x = x & 0xFFFFFFFF
LONG_FACTORS = [
    Factors("-signed", (sext(x), sext(y)), (x, y), a64.smaddl, a64.smsubl, words),
    Factors("-unsigned", (zext(x), zext(y)), (x, y), a64.umaddl, a64.umsubl, words),
    Factors("-masked", (low_x, y & 0xFFFFFFFF), (x, y), a64.umaddl, a64.umsubl, (bits(x) == 64,)),
    Factors(
        "-masked-shifted",
        (low_x, lshr(y, 32)),
        (x, a64.lsr_x(y, 32)),
        a64.umaddl,
        a64.umsubl,
        when=(bits(x) == 64,),
    ),
    Factors(
        "-signed-constant",
        (sext(x), c),
        (x, word),
        a64.smaddl,
        a64.smsubl,
        when=(bits(x) == 32, fits(c, 32)),
    ),
    Factors(
        "-unsigned-constant",
        (zext(x), c),
        (x, word),
        a64.umaddl,
        a64.umsubl,
        when=(bits(x) == 32, ult(c, 1 << 32)),
    ),
]
"""Words, whose product has 64 bits."""


def _accumulations(factors: Factors) -> list[Rule]:
    suffix, when, product = factors.suffix, factors.when, single_use(mul(*factors.sources))
    plus = wrapped(factors.adding(*factors.fields, step(or_zero, z)))
    minus = wrapped(factors.subtracting(*factors.fields, step(or_zero, z)))
    return [
        rule(f"a64-add-product{suffix}", z + product, plus, when),
        rule(f"a64-sub-product{suffix}", z - product, minus, when),
        rule(f"a64-madd{suffix}", madd(*factors.sources, z), plus, when),
        rule(f"a64-msub{suffix}", msub(*factors.sources, z), minus, when),
    ]


def _long_products(factors: Factors) -> list[Rule]:
    suffix, when, fields = factors.suffix, factors.when, (*factors.fields, XZR)
    return [
        rule(f"a64-mul{suffix}", mul(*factors.sources), factors.adding(*fields), when),
        rule(f"a64-mneg{suffix}", mneg(*factors.sources), factors.subtracting(*fields), when),
    ]


ACCUMULATIONS = [
    each
    for factors in (*LONG_FACTORS, Factors("", (x, y), (x, y), MADD, MSUB))
    for each in _accumulations(factors)
]

ACCUMULATE_EXACT_PRODUCT = rule(
    "a64-add-exact-product",
    z + single_use(sext(single_use(nsw(x * y)))),
    a64.smaddl(x, y, z),
    when=(*words, bits(z) == 64),
)

PLAIN_SUMS = [
    rule("a64-add", x + y, wrapped(ADD(x, y))),
    rule("a64-neg", -x, wrapped(SUB(XZR, x))),
    rule("a64-sub", x - y, wrapped(SUB(x, y))),
]

PRODUCTS = [
    rule("a64-mul-by-shift", x * c, LSL(x, cttz(c)), when=(is_power_of_two(c), c > 0)),
    *(each for factors in LONG_FACTORS for each in _long_products(factors)),
    rule("a64-mul", x * y, MUL(x, y)),
    rule("a64-mneg", mneg(x, y), wrapped(MNEG(x, y))),
    rule("a64-mull-add", mull_add(x, c), ADD(x, x, "lsl", c), when=is_in_range),
    rule("a64-mull-sub", mull_sub(x, c), SUB(x, x, "lsl", c), when=is_in_range),
    rule("a64-smulh", smulh(x, y), a64.smulh(x, y), when=bits(x) == 64),
    rule("a64-umulh", umulh(x, y), a64.umulh(x, y), when=bits(x) == 64),
    rule("a64-smulh-word", smulh(x, y), a64.lsr_x(a64.smaddl(x, y, XZR), 32), when=bits(x) == 32),
    rule("a64-umulh-word", umulh(x, y), a64.lsr_x(a64.umaddl(x, y, XZR), 32), when=bits(x) == 32),
]

signed_x, signed_y = (at_least_32_bits(sign_extended, each) for each in (x, y))
unsigned_x, unsigned_y = (at_least_32_bits(zero_extended, each) for each in (x, y))
# A division cannot trap, and a quotient and a remainder of the same operands need it only once.
signed_quotient = shared(SDIV(signed_x, signed_y))
unsigned_quotient = shared(UDIV(unsigned_x, unsigned_y))

DIVISIONS = [
    rule("a64-sdiv", sdiv(x, y), wrapped(signed_quotient)),
    rule("a64-udiv", udiv(x, y), wrapped(unsigned_quotient)),
    rule("a64-srem", srem(x, y), wrapped(MSUB(signed_quotient, signed_y, signed_x))),
    rule("a64-urem", urem(x, y), wrapped(MSUB(unsigned_quotient, unsigned_y, unsigned_x))),
]

RULES = [
    *IMMEDIATE_SUMS,
    *LONG_IMMEDIATE_SUMS,
    ADD_FLAG,
    NEGATE_FLAG,
    ACCUMULATE_EXACT_PRODUCT,
    *NEGATIONS_WITH_SHIFT,
    *SUMS_WITH_MODIFIER,
    *DIFFERENCES_WITH_MODIFIER,
    *ACCUMULATIONS,
    *PLAIN_SUMS,
    *PRODUCTS,
    *DIVISIONS,
]
