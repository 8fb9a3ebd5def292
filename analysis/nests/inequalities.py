"""Whether linear constraints may have a solution in integers, by Fourier-Motzkin elimination.

Each constraint is divided by the common factor of its coefficients, which rules out many systems
that only fractions satisfy. "No" is always right; "may" is sometimes too cautious.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import gcd
from typing import NamedTuple

_MOST_CONSTRAINTS = 200


class Linear(NamedTuple):
    """A sum of unknowns, each times a coefficient that is not zero, plus a constant."""

    terms: dict[Hashable, int]
    constant: int

    def plus(self, other: "Linear", factor: int = 1) -> "Linear":
        terms = dict(self.terms)
        for unknown, coefficient in other.terms.items():
            terms[unknown] = terms.get(unknown, 0) + coefficient * factor
        constant = self.constant + other.constant * factor
        return Linear({unknown: each for unknown, each in terms.items() if each}, constant)

    def times(self, factor: int) -> "Linear":
        return Linear({}, 0).plus(self, factor)

    def reduced(self) -> "Linear":
        """Not negative for just the integers for which this is not."""
        if (divisor := gcd(*self.terms.values())) <= 1:
            return self
        terms = {unknown: each // divisor for unknown, each in self.terms.items()}
        return Linear(terms, self.constant // divisor)


def may_have_solution(zero: Iterable[Linear], not_negative: Iterable[Linear]) -> bool:
    equations, inequalities = list(zero), list(not_negative)
    while equations:
        equation = equations.pop()
        divisor = gcd(*equation.terms.values())
        if equation.constant % divisor if divisor else equation.constant:
            return False
        equation = equation.reduced()
        unknown = next((each for each, c in equation.terms.items() if abs(c) == 1), None)
        if unknown is None:
            inequalities += [equation, equation.times(-1)]
        else:
            equations = [_substituted(each, unknown, equation) for each in equations]
            inequalities = [_substituted(each, unknown, equation) for each in inequalities]
    return _may_hold(inequalities)


def _substituted(linear: Linear, unknown: Hashable, equation: Linear) -> Linear:
    if unknown not in linear.terms:
        return linear
    return linear.plus(equation, -linear.terms[unknown] * equation.terms[unknown])


def _may_hold(inequalities: list[Linear]) -> bool:
    while inequalities := _strongest(inequalities):
        if any(not each.terms for each in inequalities):
            return False
        if len(inequalities) > _MOST_CONSTRAINTS:
            return True
        signs = Counter((u, c > 0) for each in inequalities for u, c in each.terms.items())
        products = {u: signs[u, True] * signs[u, False] for u, _ in signs}
        # An unknown that is bounded on one side only can always be made to fit.
        if free := {unknown for unknown, product in products.items() if not product}:
            inequalities = [each for each in inequalities if free.isdisjoint(each.terms)]
        else:
            inequalities = _without(min(products, key=products.__getitem__), inequalities)
    return True


def _strongest(inequalities: list[Linear]) -> list[Linear]:
    """Without those that always hold, or that differ from a stricter one only by the constant."""
    kept: dict[Hashable, Linear] = {}
    for each in map(Linear.reduced, inequalities):
        if each.terms or each.constant < 0:
            key = frozenset(each.terms.items())
            if each.constant < kept.setdefault(key, each).constant:
                kept[key] = each
    return list(kept.values())


def _without(unknown: Hashable, inequalities: list[Linear]) -> list[Linear]:
    lower = [each for each in inequalities if each.terms.get(unknown, 0) > 0]
    upper = [each for each in inequalities if each.terms.get(unknown, 0) < 0]
    joined = [a.times(-b.terms[unknown]).plus(b, a.terms[unknown]) for a in lower for b in upper]
    return [each for each in inequalities if unknown not in each.terms] + joined
