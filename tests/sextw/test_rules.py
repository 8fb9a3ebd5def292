"""Every row of the rule table, proved with z3 against the model of the instructions."""

from functools import cache
from itertools import groupby, product

import pytest
import z3
from lowerdeck.analysis.rv.properties import PROPERTIES, SUBSTITUTES, Row
from lowerdeck.analysis.rv.semantics import MEANINGS
from lowerdeck.checkers.smt import term_expression
from lowerdeck.dialects import rv

SOURCES = [z3.BitVec(name, 64) for name in "abcde"]
OUTSIDE = z3.BitVec("outside", 64)
KINDS = {row.name[3:]: row.opcode.kinds[row.opcode.def_count :] for row in rv.INSTRUCTIONS}
KINDS["copy"] = ("gpr",)
MULTIPLIES = ("mul", "mulw", "clmul")
"""A solver cannot multiply, so these are proved for one width at a time, by rewriting."""

POWERS = [(1 << n, (2 << n) - 1) for n in range(63)]
ANY_CONSTANT = [(0, 0), (-1, -1), *POWERS, *((~high, ~low) for low, high in POWERS)]


def holds(claim):
    denial = z3.simplify(z3.Not(claim))
    if z3.is_false(denial):
        return True
    solver = z3.SolverFor("QF_BV")
    solver.add(denial)
    return solver.check() == z3.unsat


def is_extended(value):
    return value == z3.SignExt(32, z3.Extract(31, 0, value))


def result(name, sources):
    term = MEANINGS[name].result
    return None if term is None else term_expression(term, [*sources, OUTSIDE])


@cache
def constants(name, position):
    """The intervals that a source may be known to lie in, and on which each rule is uniform."""
    kind = KINDS[name][position]
    if kind == "imm" or (kind == "gpr" and name == "and"):
        return [(n, n) for n in range(2, 8)] + [
            each for each in ANY_CONSTANT if each[0] not in (2, 4)
        ]
    return [(n, n) for n in rv.IMMEDIATES[kind]] if kind in ("simm12", "uimm5", "uimm6") else []


def cases(name, answer):
    """Each distinct answer of a rule, with the condition on the sources under which it is given."""
    count = len(KINDS[name])
    relocated = [SOURCES[n] for n, kind in enumerate(KINDS[name]) if kind == "simm12"]
    yield answer([None] * count), z3.And([z3.And(n >= -2048, n < 2048) for n in relocated])
    for position in range(count):

        def answer_for(interval, position=position):
            ends = {answer([n if i == position else None for i in range(count)]) for n in interval}
            assert len(ends) == 1
            return ends.pop()

        for given, group in groupby(sorted(constants(name, position)), answer_for):
            intervals, source = list(group), SOURCES[position]
            yield given, z3.And(intervals[0][0] <= source, source <= intervals[-1][1])


def extension_is_sound(name, rule):
    sources = SOURCES[: len(KINDS[name])]
    return all(
        holds(
            z3.Implies(
                z3.And(condition, *(is_extended(sources[n]) for n in needed)),
                is_extended(result(name, sources)),
            )
        )
        for needed, condition in cases(name, rule.extended)
        if needed is not None
    )


def with_other_upper_bits(source, kept):
    other = z3.BitVec("other", 64)
    if not isinstance(kept, int):
        low = (1 << kept) - 1
        return source & low | other & ~low
    if kept in (0, 64):
        return source if kept else other
    return z3.Concat(z3.Extract(63, kept, other), z3.Extract(kept - 1, 0, source))


def unaffected(name, position, kept, demanded):
    """That a source's bits above `kept` reach neither the outside nor the demanded bits."""
    sources = SOURCES[: len(KINDS[name])]
    changed = [*sources]
    changed[position] = with_other_upper_bits(sources[position], kept)
    same = [term_expression(t, sources) == term_expression(t, changed) for t in MEANINGS[name].seen]
    if (old := result(name, sources)) is not None:
        new = result(name, changed)
        if isinstance(demanded, int):
            same.append(z3.Extract(demanded - 1, 0, old) == z3.Extract(demanded - 1, 0, new))
        else:
            same.append((old ^ new) & (1 << demanded) - 1 == 0)
    return z3.And(same)


def reads_are_sound(name, rule):
    demanded, kept = z3.BitVecs("demanded kept", 64)
    for position, reads in enumerate(rule.reads):
        for counts, condition in cases(name, lambda k, f=reads: tuple(f(d, k) for d in range(65))):
            assert list(counts) == sorted(counts), "the fixed point needs monotone rules"
            if len(set(counts)) == 1:
                claims = [unaffected(name, position, counts[0], 64)]
            elif name in MULTIPLIES:
                claims = [unaffected(name, position, counts[d], d) for d in range(1, 65)]
            else:
                rows = z3.Or([z3.And(demanded == d, kept == n) for d, n in enumerate(counts)])
                claims = [z3.Implies(rows, unaffected(name, position, kept, demanded))]
            if not all(holds(z3.Implies(condition, claim)) for claim in claims):
                return False
    return True


def narrowing_is_sound(name, narrow, applies):
    sources = SOURCES[: len(KINDS[name])]
    old, new = result(name, sources), result(narrow, sources)
    for widths, condition in cases(name, lambda k: tuple(d for d in range(1, 33) if applies(k, d))):
        if widths:
            low = max(widths) - 1
            claim = z3.And(z3.Extract(low, 0, old) == z3.Extract(low, 0, new), is_extended(new))
            if not holds(z3.Implies(condition, claim)):
                return False
    return True


@pytest.mark.parametrize("name", PROPERTIES)
def test_row(name):
    rule = PROPERTIES[name]
    if name in ("rem", "remu"):
        assert remainder_stays_extended(name, rule)
    else:
        assert extension_is_sound(name, rule)
    assert reads_are_sound(name, rule)
    if rule.narrow is not None:
        assert narrowing_is_sound(name, rule.narrow, lambda k, d: rule.narrows(k))
    for substitute in SUBSTITUTES.get(name, ()):
        assert narrowing_is_sound(name, substitute.narrow, substitute.applies)


def remainder_stays_extended(name, rule):
    """Over the integers, since a 64-bit divider is too much for a SAT solver."""
    a, b, quotient, rest = z3.Ints("a b quotient rest")

    def fits(number):
        if name == "rem":
            return z3.And(number >= -(2**31), number < 2**31)
        return z3.Or(number < 2**31, number >= 2**64 - 2**31)

    divides = z3.And(z3.Abs(a) == quotient * z3.Abs(b) + rest, rest >= 0, rest < z3.Abs(b))
    remainder = z3.If(b == 0, a, z3.If(a < 0, -rest, rest))
    solver = z3.Solver()
    solver.add(z3.Or(b == 0, divides), quotient >= 0, z3.Not(fits(remainder)))
    solver.add(*(fits((a, b)[n]) for n in rule.extended([None, None])))
    if name == "remu":
        solver.add(a >= 0, a < 2**64, b >= 0, b < 2**64)
    return solver.check() == z3.unsat


def test_a_sum_of_constants_is_extended_only_if_it_fits():
    uppers = (-(2**31), -4096, 0, 2**31 - 4096, 2**31 - 1)
    for a, b in product(uppers, (-2048, -1, 1, 2047)):
        fits = -(2**31) <= MEANINGS["addi"].result.fold([a, b]) < 2**31
        must_stay_extended = (0,) if a else ()
        assert PROPERTIES["addi"].extended([a, b]) == (must_stay_extended if fits else None)


def test_wrong_rules_are_refuted():
    high_bit = Row(lambda k: (0,) if k[1] is not None and k[1] >= 31 else None)
    assert not extension_is_sound("bseti", high_bit)
    assert not extension_is_sound("div", Row(lambda k: (0, 1)))
    assert not remainder_stays_extended("remu", Row(lambda k: (0,)))
    assert not reads_are_sound("srli", Row(reads=(lambda d, k: d,)))
    assert not reads_are_sound("orc_b", Row(reads=(lambda d, k: d,)))
    assert not narrowing_is_sound("slli", "slliw", lambda k, d: k[1] is not None and k[1] >= 32)
