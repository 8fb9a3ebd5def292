"""Zba, Zbb and Zbs: sums with a shift, logic on whole words, and single bits."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from ...analysis.terms import Term
from ...dialects.rv import X0
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.selector import Selector
from ..codegen.sources import mull_add
from .integer_rules import SUB, is_in_range, is_number, rv, word_or_whole

zba, zbb, zbs = map(requires, ("zba", "zbb", "zbs"))
is_word, is_whole = bits(x) >= 32, bits(x) == 64


def _kept_extended(result: Term) -> Term:
    """For an instruction without a word form. `sextw-removal` drops the extension if it can."""
    return by_size({32: rv.addiw(result, 0)}, result)


def _is_variable(selector: Selector, value: SSAValue) -> bool:
    return selector.constant(value) is None


_WORD_MASK = 0xFFFF_FFFF
_UNSIGNED_WORDS = {
    "": (single_use(zext(x)), (bits(x) == 32, bits(y) == 64)),
    "-masked": (single_use(x & _WORD_MASK), (is_whole,)),
}


def _scaled_sums(count: int) -> list[Rule]:
    name = f"sh{count}add"
    plain, of_word = getattr(rv, name), getattr(rv, f"{name}_uw")
    scalings: dict[str, Callable[[Term], Term]] = {
        "": lambda value: single_use(shl(value, count)),
        "-product": lambda value: single_use(value * (1 << count)),
    }
    of_words = [
        rule(f"rv-{name}-uw{how}{which}", scaled(word) + y, of_word(x, y), when=(*guards, zba))
        for how, scaled in scalings.items()
        for which, (word, guards) in _UNSIGNED_WORDS.items()
    ]
    of_any = [
        rule(f"rv-{name}{how}", scaled(x) + y, _kept_extended(plain(x, y)), when=(is_number, zba))
        for how, scaled in scalings.items()
    ]
    is_count = is_number, c == count, zba
    to_itself = rule(f"rv-{name}-self", mull_add(x, c), _kept_extended(plain(x, x)), is_count)
    return [*of_words, *of_any, to_itself]


SUMS = [
    *(each for count in (1, 2, 3) for each in _scaled_sums(count)),
    *(
        rule(f"rv-add-uw{which}", word + y, rv.add_uw(x, y), (*guards, hint(_is_variable, y), zba))
        for which, (word, guards) in _UNSIGNED_WORDS.items()
    ),
    rule(
        "rv-slli-uw",
        shl(single_use(zext(x)), c),
        rv.slli_uw(x, c),
        when=(bits(x) == 32, bits(c) == 64, *is_in_range, zba),
    ),
]


def _is_far_bit(mask: Term) -> tuple[Term, ...]:
    """One that no immediate holds. A word's sign would have to reach the upper half too."""
    return is_power_of_two(mask), ~fits(c, 12), is_whole | (mask > 0), zbs


bit = single_use(shl(1, y))

SINGLE_BITS = [
    rule("rv-bset", x | bit, _kept_extended(rv.bset(x, y)), when=(is_word, zbs)),
    rule("rv-binv", x ^ bit, _kept_extended(rv.binv(x, y)), when=(is_word, zbs)),
    rule("rv-bclr", x & single_use(~bit), _kept_extended(rv.bclr(x, y)), when=(is_word, zbs)),
    rule("rv-bit", shl(1, x), rv.bset(X0, x), when=(is_whole, zbs)),
    rule("rv-bseti", x | c, rv.bseti(x, cttz(c)), when=_is_far_bit(c)),
    rule("rv-binvi", x ^ c, rv.binvi(x, cttz(c)), when=_is_far_bit(c)),
    rule("rv-bclri", x & c, rv.bclri(x, cttz(~c)), when=_is_far_bit(~c)),
    rule(
        "rv-bexti",
        single_use(lshr(x, c)) & 1,
        known_unsigned(rv.bexti(x, c), 1),
        when=(*is_in_range, zbs),
    ),
    rule("rv-bext", single_use(lshr(x, y)) & 1, known_unsigned(rv.bext(x, y), 1), (is_number, zbs)),
    rule(
        "rv-bext-test",
        ne(single_use(x & bit), 0),
        known_unsigned(rv.bext(x, y), 1),
        when=(is_number, zbs),
    ),
]

inverted_y = single_use(~y)
CLZ, CTZ, CPOP, ROL, ROR, RORI = map(word_or_whole, ("clz", "ctz", "cpop", "rol", "ror", "rori"))

LOGIC = [
    rule("rv-andn", x & inverted_y, rv.andn(x, y), when=(is_number, zbb)),
    rule("rv-orn", x | inverted_y, rv.orn(x, y), when=(is_number, zbb)),
    rule("rv-xnor", ~single_use(x ^ y), rv.xnor(x, y), when=(is_number, zbb)),
    rule("rv-xnor-inverted", x ^ inverted_y, rv.xnor(x, y), when=(is_number, zbb)),
    rule("rv-ctlz", ctlz(x), known_unsigned(CLZ(x), 7), when=(is_word, zbb)),
    rule("rv-cttz", cttz(x), known_unsigned(CTZ(x), 7), when=(is_word, zbb)),
    rule("rv-ctpop", ctpop(x), known_unsigned(CPOP(x), 7), when=(is_word, zbb)),
    rule("rv-bswap", bswap(x), by_size({32: rv.srai(rv.rev8(x), 32)}, rv.rev8(x)), (is_word, zbb)),
    rule("rv-abs", abs_(x), rv.max(x, SUB(X0, x)), when=(is_word, zbb)),
]


def _rotations(
    name: str, first: Callable[..., Term], second: Callable[..., Term], by: Callable[..., Term]
) -> list[Rule]:
    """As C's idioms have them, and as a funnel shift is expanded."""
    is_mask, masked = (c == width - 1, is_word, zbb), y & c
    return [
        rule(f"rv-{name}", first(x, masked) | second(x, sub(0, y) & c), by(x, y), is_mask),
        rule(
            f"rv-{name}-masked", first(x, masked) | second(x, sub(0, masked) & c), by(x, y), is_mask
        ),
        rule(
            f"rv-{name}-in-range",
            first(x, y) | second(x, c - y),
            by(x, y),
            (c == width, is_word, zbb),
        ),
    ]


ROTATIONS = [
    rule(
        "rv-rori", lshr(x, c) | shl(x, d), RORI(x, c), (*is_in_range, c + d == width, is_word, zbb)
    ),
    *_rotations("rol", shl, lshr, ROL),
    *_rotations("ror", lshr, shl, ROR),
]


def _extremes(
    suffix: str,
    least: Callable[..., Term],
    greatest: Callable[..., Term],
    **tests: Callable[..., Term],
) -> list[Rule]:
    """Sign extension keeps the unsigned order too."""
    low, high = (
        getattr(rv, name + suffix)(sign_extended(x), sign_extended(y)) for name in ("min", "max")
    )
    rules = [
        rule(f"rv-min{suffix}", least(x, y), low, when=(is_word, zbb)),
        rule(f"rv-max{suffix}", greatest(x, y), high, when=(is_word, zbb)),
    ]
    for name, test in tests.items():
        first, second = (low, high) if name[1] == "l" else (high, low)
        rules += [
            rule(f"rv-{name}-first", select(test(x, y), x, y), first, when=(is_number, zbb)),
            rule(f"rv-{name}-second", select(test(x, y), y, x), second, when=(is_number, zbb)),
        ]
    return rules


EXTREMES = [
    *_extremes("", smin, smax, slt=slt, sle=sle, sgt=sgt, sge=sge),
    *_extremes("u", umin, umax, ult=ult, ule=ule, ugt=ugt, uge=uge),
]

RULES = [*SUMS, *SINGLE_BITS, *LOGIC, *ROTATIONS, *EXTREMES]
