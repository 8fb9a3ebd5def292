"""Comparisons. Most rules hold for a whole family of predicates, and are named for each."""

from collections.abc import Iterator

from ....analysis.folding import NEGATED, SWAPPED
from ....dialects.interfaces import Operator as Op
from ....rewriting.rules import *

_EQUALITIES = (Op.EQ, Op.NE)
_SIGNED = (Op.SLT, Op.SLE, Op.SGT, Op.SGE)
_UNSIGNED = (Op.ULT, Op.ULE, Op.UGT, Op.UGE)
_INTEGER = (*_EQUALITIES, *_SIGNED, *_UNSIGNED)

_is_wide = bits(x) > 1
_is_word = bits(x) >= 32
"""CPUs compare words as they are, but must extend anything narrower."""


def _of_two_cases(kind: Op) -> Iterator[Rule]:
    """The left side is one of two numbers. The rules for selects finish the job."""
    test = operator(kind)
    yield rule(f"{kind}-of-flag", test(flag, c), select(flag, test(-1, c), test(0, c)))
    yield rule(f"{kind}-of-zext-flag", test(zext(flag), c), select(flag, test(1, c), test(0, c)))
    yield rule(f"{kind}-of-sext-flag", test(sext(flag), c), select(flag, test(-1, c), test(0, c)))
    yield rule(
        f"{kind}-of-choice", test(select(flag, c, d), e), select(flag, test(c, e), test(d, e))
    )


def _out_of_range(kind: Op) -> Iterator[Rule]:
    """The constant lies outside what the narrow type can hold."""
    test = operator(kind)
    greatest = (1 << bits(x)) - 1
    if kind in _EQUALITIES:
        yield rule(f"{kind}-outside-zext", test(zext(x), c), test(0, c), when=ugt(c, greatest))
    else:
        is_settled = test(0, c) == test(greatest, c)
        yield rule(f"{kind}-outside-zext", test(zext(x), c), test(0, c), when=is_settled)
    low, high = ~(greatest >> 1), greatest >> 1
    if kind in _EQUALITIES:
        is_outside = (c < low) | (c > high)
        yield rule(f"{kind}-outside-sext", test(sext(x), c), test(0, c), when=is_outside)
    elif kind in _SIGNED:
        is_settled = test(low, c) == test(high, c)
        yield rule(f"{kind}-outside-sext", test(sext(x), c), test(0, c), when=is_settled)


_AT_THE_ENDS = [
    rule("slt-smallest", slt(x, smallest), false),
    rule("sge-smallest", sge(x, smallest), true),
    rule("sgt-largest", sgt(x, largest), false),
    rule("sle-largest", sle(x, largest), true),
    rule("ult-zero", ult(x, 0), false),
    rule("uge-zero", uge(x, 0), true),
    rule("ugt-ones", ugt(x, ones), false),
    rule("ule-ones", ule(x, ones), true),
]

_TOWARD_ZERO = [
    rule("slt-one", slt(x, 1), sle(x, 0), when=_is_wide),
    rule("sge-one", sge(x, 1), sgt(x, 0), when=_is_wide),
    rule("sgt-minus-one", sgt(x, -1), sge(x, 0)),
    rule("sle-minus-one", sle(x, -1), slt(x, 0)),
    rule("ult-one", ult(x, 1), eq(x, 0)),
    rule("uge-one", uge(x, 1), ne(x, 0)),
    rule("ule-zero", ule(x, 0), eq(x, 0)),
    rule("ugt-zero", ugt(x, 0), ne(x, 0)),
]
"""Every CPU compares with zero at least as cheaply as with another number."""


def _through_an_operator(kind: Op) -> Iterator[Rule]:
    test, narrow = operator(kind), trunc(c)
    yield rule(
        f"{kind}-narrow",
        test(single_use(sext(x)), c),
        test(x, narrow),
        when=(_is_word, sext(narrow) == c),
    )
    yield rule(f"{kind}-narrow-both", test(sext(x), sext(y)), test(x, y), when=_is_word)
    if kind not in _SIGNED:
        yield rule(f"{kind}-narrow-unsigned", test(zext(x), zext(y)), test(x, y), when=_is_word)
    yield rule(f"{kind}-self", test(x, x), test(0, 0))
    if kind in _EQUALITIES:
        yield rule(f"{kind}-offset", test(single_use(add(x, c)), d), test(x, d - c), when=d != 0)
        yield rule(f"{kind}-difference", test(single_use(sub(x, y)), 0), test(x, y))
        yield rule(f"{kind}-exact-shift", test(exact(ashr(x, c)), 0), test(x, 0))
        yield rule(f"{kind}-xor", test(single_use(xor(x, y)), 0), test(x, y))
        yield rule(f"{kind}-own-offset", test(add(x, c), x), test(c, 0))
    elif kind in _SIGNED:
        offset = nsw(add(x, c))
        yield rule(
            f"{kind}-offset",
            test(single_use(offset), d),
            test(x, d - c),
            when=difference_fits(d, c),
        )
        yield rule(f"{kind}-own-offset", test(offset, x), test(c, 0))
        yield rule(f"{kind}-own-offset-right", test(x, offset), test(0, c))


_NEGATIONS = [
    rule(f"not-{kind}", ~single_use(operator(kind)(x, y)), operator(NEGATED[kind])(x, y))
    for kind in SWAPPED
]

RULES = [
    # C turns each comparison into an `int` and back, so these two save the most work.
    rule("test-of-zext-flag", ne(zext(flag), 0), flag),
    rule("negated-test-of-zext-flag", eq(zext(flag), 0), ~flag),
    *(each for kind in _INTEGER for each in _of_two_cases(kind)),
    *(each for kind in _INTEGER for each in _out_of_range(kind)),
    *_AT_THE_ENDS,
    *_TOWARD_ZERO,
    *(each for kind in _INTEGER for each in _through_an_operator(kind)),
    *_NEGATIONS,
]
