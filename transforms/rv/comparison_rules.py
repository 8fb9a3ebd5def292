"""Comparisons of integers on RV64, where the result is wanted in a register.

The instructions compare all 64 bits. Either extension keeps equality and the unsigned order, so
those rules come twice: for an operand that is sign-extended already, and for any other.
"""

from typing import NamedTuple

from ...analysis.terms import Term
from ...dialects.rv import RV, X0
from ...rewriting.rules import *
from ...rewriting.rules.selection import *

rv = Instructions(RV)


class Widening(NamedTuple):
    """`x`, `y` and `c` in 64 bits."""

    suffix: str
    x: Term
    y: Term
    c: Term
    hints: tuple[Term, ...] = ()

    def rule(self, name: str, source: Term, target: Term, *guards: Term) -> Rule:
        truth = known_unsigned(target, 1)
        return rule(f"rv-{name}{self.suffix}", source, truth, when=(*guards, *self.hints))

    def fits(self, immediate: Term) -> Term:
        return fits(immediate, 12) & (bits(x) > 1)


SIGNED = Widening("", sign_extended(x), sign_extended(y), c)
ALREADY_SIGNED = Widening("", sign_extended(x), sign_extended(y), c, (is_sign_extended(x),))
UNSIGNED = Widening("-narrow", zero_extended(x), zero_extended(y), zext(c))


def _is_zero(register: Term) -> Term:
    return rv.sltiu(register, 1)


def _is_not_zero(register: Term) -> Term:
    return rv.sltu(X0, register)


def _not(truth: Term) -> Term:
    return rv.xori(truth, 1)


def _equalities(wide: Widening) -> list[Rule]:
    is_small = wide.fits(wide.c)
    return [
        wide.rule("eq-zero", eq(x, 0), _is_zero(wide.x)),
        wide.rule("ne-zero", ne(x, 0), _is_not_zero(wide.x)),
        wide.rule("eq-immediate", eq(x, c), _is_zero(rv.xori(wide.x, wide.c)), is_small),
        wide.rule("ne-immediate", ne(x, c), _is_not_zero(rv.xori(wide.x, wide.c)), is_small),
        wide.rule("eq", eq(x, y), _is_zero(rv.xor(wide.x, wide.y))),
        wide.rule("ne", ne(x, y), _is_not_zero(rv.xor(wide.x, wide.y))),
    ]


def _signed_orders(wide: Widening) -> list[Rule]:
    is_small, is_next_small = wide.fits(wide.c), wide.fits(wide.c + 1) & (c != largest)
    return [
        wide.rule("slt-immediate", slt(x, c), rv.slti(wide.x, wide.c), is_small),
        wide.rule("sge-immediate", sge(x, c), _not(rv.slti(wide.x, wide.c)), is_small),
        wide.rule("sle-immediate", sle(x, c), rv.slti(wide.x, wide.c + 1), is_next_small),
        wide.rule("slt", slt(x, y), rv.slt(wide.x, wide.y)),
        wide.rule("sgt", sgt(x, y), rv.slt(wide.y, wide.x)),
        wide.rule("sge", sge(x, y), _not(rv.slt(wide.x, wide.y))),
        wide.rule("sle", sle(x, y), _not(rv.slt(wide.y, wide.x))),
    ]


def _unsigned_orders(wide: Widening) -> list[Rule]:
    is_small, is_next_small = wide.fits(wide.c), wide.fits(wide.c + 1) & (c != largest) & (c != -1)
    return [
        wide.rule("ult-immediate", ult(x, c), rv.sltiu(wide.x, wide.c), is_small),
        wide.rule("uge-immediate", uge(x, c), _not(rv.sltiu(wide.x, wide.c)), is_small),
        wide.rule("ule-immediate", ule(x, c), rv.sltiu(wide.x, wide.c + 1), is_next_small),
        wide.rule("ult", ult(x, y), rv.sltu(wide.x, wide.y)),
        wide.rule("ugt", ugt(x, y), rv.sltu(wide.y, wide.x)),
        wide.rule("uge", uge(x, y), _not(rv.sltu(wide.x, wide.y))),
        wide.rule("ule", ule(x, y), _not(rv.sltu(wide.y, wide.x))),
    ]


RULES = [
    *_signed_orders(SIGNED),
    *_equalities(ALREADY_SIGNED),
    *_unsigned_orders(ALREADY_SIGNED),
    *_equalities(UNSIGNED),
    *_unsigned_orders(UNSIGNED),
]
