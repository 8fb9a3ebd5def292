"""Folding, known bits and ranges against z3's bit-vectors.

For each sampled pair of abstract operands, z3 proves that the result holds for all their values.
At three bits, every pair is tried.
"""

import itertools
import random

import pytest
import z3
from lowerdeck.analysis import bits, ranges
from lowerdeck.analysis.bits import KnownBits
from lowerdeck.analysis.folding import ARITY, INTEGER_COMPARISONS, fold_integers, signed
from lowerdeck.analysis.ranges import Range
from lowerdeck.checkers.smt import bit_vector
from lowerdeck.dialects.interfaces import Operator as Op

DIVISIONS = {Op.SDIV, Op.UDIV, Op.SREM, Op.UREM}
SHIFTS = {Op.SHL, Op.LSHR, Op.ASHR}
HARD = {Op.MUL, Op.CTPOP, *DIVISIONS, *SHIFTS}
"""Too slow to prove at 32 bits."""


def is_defined(operator, operands):
    if operator in DIVISIONS:
        return operands[1] != 0
    return z3.ULT(operands[1], operands[1].size()) if operator in SHIFTS else z3.BoolVal(True)


def widths(operator, width):
    """Of the operands, and of the result."""
    operands = [1, width, width] if operator is Op.SELECT else [width] * ARITY[operator]
    grown = {Op.TRUNC: width - 1, Op.ZEXT: 2 * width, Op.SEXT: 2 * width}
    return operands, 1 if operator in INTEGER_COMPARISONS else grown.get(operator, width)


def random_number(rng, width):
    return signed(
        rng.choice((0, 1 << (width - 1)))
        + rng.randint(-1, 1) * rng.getrandbits(rng.randint(0, width)),
        width,
    )


def random_range(rng, width):
    return Range(width, *sorted(random_number(rng, width) for _ in range(2)))


def random_bits(rng, width):
    known, value = rng.getrandbits(width) | rng.getrandbits(width), rng.getrandbits(width)
    return KnownBits(width, known & ~value, known & value)


def holds(fact, term):
    if isinstance(fact, Range):
        return z3.And(term >= fact.low, term <= fact.high)
    return z3.And(term & fact.zeros == 0, term & fact.ones == fact.ones)


def is_sound(operator, operands, result):
    terms = [z3.BitVec(f"x{i}", each.width) for i, each in enumerate(operands)]
    given = z3.And(*map(holds, operands, terms), is_defined(operator, terms))
    solver = z3.SolverFor("QF_BV")
    solver.add(given, z3.Not(holds(result, bit_vector(operator, terms, result.width))))
    return solver.check() == z3.unsat


@pytest.mark.parametrize(("domain", "sample"), [(bits, random_bits), (ranges, random_range)])
def test_transfer_functions_are_proved(domain, sample, sweep):
    rng = random.Random(1)
    for operator in sorted(domain.OPERATORS):
        for _ in range(300 if sweep else 4):
            inputs, width = widths(operator, 8 if operator in HARD else rng.choice((8, 32, 64)))
            operands = [sample(rng, each) for each in inputs]
            if operator in SHIFTS:
                low, high = sorted(rng.choices(range(width), k=2))
                amount = Range(width, low, high), KnownBits.between(low, high, width)
                operands[1] = amount[domain is bits]
            result = domain.transfer(operator, operands, width)
            assert is_sound(operator, operands, result), (operator, operands, result)


def test_an_unsound_result_is_caught():
    assert not is_sound(Op.ADD, [Range(8, 0, 100), Range(8, 0, 100)], Range(8, 0, 127))


def every_fact(domain, width):
    numbers = range(-(1 << width) // 2, (1 << width) // 2)
    if domain is ranges:
        facts = [Range(width, a, b) for a in numbers for b in numbers if a <= b]
    else:
        masks = range(1 << width)
        facts = [KnownBits(width, a, b) for a in masks for b in masks if not a & b]
    return [(fact, [n for n in numbers if fact.allows(n)]) for fact in facts]


@pytest.mark.parametrize("domain", [bits, ranges])
def test_every_three_bit_case(domain):
    for operator in domain.OPERATORS - {Op.SELECT}:
        inputs, width = widths(operator, 3)
        everything = itertools.product(range(-4, 4), repeat=len(inputs))
        table = {numbers: fold_integers(operator, numbers, 3, width) for numbers in everything}
        for case in itertools.product(every_fact(domain, 3), repeat=len(inputs)):
            facts, members = zip(*case, strict=True)
            result = domain.transfer(operator, facts, width)
            found = {table[numbers] for numbers in itertools.product(*members)} - {None}
            assert all(map(result.allows, found)), (operator, facts, result)


def test_refining_keeps_each_value_that_passes():
    for comparison in INTEGER_COMPARISONS:
        for (a, left), (b, right) in itertools.product(every_fact(ranges, 3), repeat=2):
            kept = [x for x in left if any(fold_integers(comparison, (x, y), 3, 1) for y in right)]
            assert ranges.refine(comparison, a, b) == (
                Range(3, kept[0], kept[-1]) if kept else None
            )


def test_folding_agrees_with_z3():
    rng = random.Random(2)
    for operator in sorted((ranges.OPERATORS | {Op.SMULH, Op.UMULH, Op.BSWAP}) - {Op.SELECT}):
        for _ in range(20):
            inputs, width = widths(operator, rng.choice((16, 32)))
            numbers = [random_number(rng, each) for each in inputs]
            terms = list(map(z3.BitVecVal, numbers, inputs))
            defined = z3.is_true(z3.simplify(is_defined(operator, terms)))
            expected = z3.simplify(bit_vector(operator, terms, width)).as_signed_long()
            assert fold_integers(operator, numbers, inputs[0], width) == (
                expected if defined else None
            )
