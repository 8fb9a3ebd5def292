"""The formulas of `ext-expand` and `ext-legalize` give what the operators mean.

z3 proves them. Those that multiply or count ones, which it cannot finish, run on samples.
"""

from itertools import product
from random import Random

import pytest
from lowerdeck.analysis.folding import ARITY, INTEGER_COMPARISONS, signed
from lowerdeck.analysis.terms import Term
from lowerdeck.checkers.smt import bit_vector, z3
from lowerdeck.dialects.interfaces import Operator as Op
from lowerdeck.transforms.ext.formulas import FORMULAS, with_sign
from lowerdeck.transforms.ext.legalize import limbs

SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
SAMPLED = (Op.MUL, Op.SMULH, Op.UMULH, Op.CTPOP)


def inputs(*widths):
    return [Term(width, index=at) for at, width in enumerate(widths)]


def agree(formula, meaning, given=None, sampled=False):
    """They are equal wherever `given` holds, and the formula never shifts by too much."""
    leaves = {step.index: step.width for step in meaning.steps if step.index is not None}
    variables = [z3.BitVec(f"x{at}", leaves.get(at, 1)) for at in range(max(leaves) + 1)]

    def encoded(term):
        def apply(step, operands):
            return bit_vector(step.operator, operands, step.width)

        return term.evaluate(variables, z3.BitVecVal, apply)

    shifts = [step for step in formula.steps if step.operator in SHIFTS]
    in_range = [z3.ULE(encoded(step.operands[1]), step.width - 1) for step in shifts]
    claim = z3.And(encoded(formula) == encoded(meaning), *in_range)
    if given is not None:
        claim = z3.Implies(encoded(given) == 1, claim)
    if sampled:
        points = product(*([(each, n) for n in samples(each.size())] for each in variables))
        return all(z3.is_true(z3.simplify(z3.substitute(claim, *point))) for point in points)
    solver = z3.SolverFor("QF_BV")
    return solver.check(z3.Not(claim)) == z3.unsat


def samples(width):
    random, top = Random(width), 1 << (width - 1)
    numbers = [0, 1, -1, top, top - 1, *(random.getrandbits(width) for _ in range(5))]
    return [z3.BitVecVal(number, width) for number in numbers]


def meaning_of(operator, first, *others):
    if operator in INTEGER_COMPARISONS:
        return first.test(operator, *others)
    return first.apply(operator, *others)


@pytest.mark.parametrize("operator", FORMULAS)
def test_an_intrinsic_s_formula(operator):
    widths = {
        Op.BSWAP: (16, 32, 48, 64, 80, 128),
        Op.FSHL: (1, 2, 7, 8, 12, 32),
        Op.FSHR: (1, 2, 7, 8, 12, 32),
    }
    for width in widths.get(operator, (1, 7, 8, 32, 33, 64, 72, 128)):
        operands = inputs(*[width] * ARITY[operator])
        formula, meaning = FORMULAS[operator](*operands), meaning_of(operator, *operands)
        assert agree(formula, meaning, sampled=operator in SAMPLED), width


@pytest.mark.parametrize("operator", [Op.FSHL, Op.FSHR])
def test_rotations_and_constant_amounts(operator):
    for width in (7, 8, 32):
        high, low, amount = inputs(width, width, width)
        cases = [(high, high, amount), *((high, low, high.like(n)) for n in (0, 3, width, -1))]
        for operands in cases:
            assert agree(FORMULAS[operator](*operands), meaning_of(operator, *operands)), width


def test_the_sign_bit():
    magnitude, sign = inputs(32, 32)
    cleared = magnitude << 1 >> 1
    assert agree(with_sign(magnitude), cleared)
    assert agree(with_sign(magnitude, sign), (sign < 0).choose(cleared + (1 << 31), cleared))


def split(whole):
    widths = limbs.limb_widths(whole.width)
    if whole.known is not None:
        return [Term(n, number=signed(whole.known >> 64 * at, n)) for at, n in enumerate(widths)]
    padded = whole.resize(sum(widths))
    return [(padded >> 64 * at).resize(width) for at, width in enumerate(widths)]


def joined(parts):
    """With the bits beyond the integer's width, which must be zero."""
    width = sum(part.width for part in parts)
    return sum(part.resize(width) << 64 * at for at, part in enumerate(parts))


def limbs_agree(parts, meaning, **options):
    whole = joined(parts)
    return agree(whole, meaning.resize(whole.width), **options)


@pytest.mark.parametrize(
    "operator", [Op.ADD, Op.SUB, Op.MUL, Op.XOR, *SHIFTS, *sorted(INTEGER_COMPARISONS)]
)
def test_arithmetic_on_limbs(operator, sweep):
    for width in (7, 33, 128, 130) if sweep or operator not in SHIFTS else (7, 33, 130):
        a, b = inputs(width, width)
        given = b.test(Op.ULT, width) if operator in SHIFTS else None
        parts = limbs.binary(operator, split(a), split(b), width)
        meaning = meaning_of(operator, a, b)
        assert limbs_agree(parts, meaning, given=given, sampled=operator in SAMPLED), width


@pytest.mark.parametrize("operator", SHIFTS)
def test_constant_shifts_of_limbs(operator):
    (a,) = inputs(200)
    for amount in map(a.like, (0, 1, 63, 64, 65, 128, 199)):
        parts = limbs.binary(operator, split(a), split(amount), a.width)
        assert limbs_agree(parts, a.apply(operator, amount)), amount.known


def test_resizing_limbs():
    for old, new, is_signed in product((1, 7, 64, 100), (7, 33, 64, 130), (False, True)):
        (a,) = inputs(old)
        parts = limbs.resize(split(a), old, new, is_signed)
        assert limbs_agree(parts, a.resize(new, is_signed)), (old, new, is_signed)


def test_wrong_formulas_are_caught():
    a, b = inputs(128, 128)
    without_carry = [x + y for x, y in zip(split(a), split(b), strict=True)]
    assert not limbs_agree(without_carry, a + b)
    assert not limbs_agree(without_carry, a + b, sampled=True)
    # It has the right value in z3, but shifts by the whole width for an amount of zero.
    x, amount = inputs(8, 8)
    rotation = (x << (amount & 7)) | (x >> (8 - (amount & 7)))
    assert not agree(rotation, x.apply(Op.FSHL, x, amount))
