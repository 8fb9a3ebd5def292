"""Polynomials over SSA values, with the wrapping arithmetic of one integer width.

Addition and multiplication modulo a power of two form a ring, so two computations with equal
polynomials give equal results, whatever overflows on the way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from xdsl.ir import SSAValue

from .folding import signed

Monomial = tuple[SSAValue, ...]
"""A product of values, in a canonical order. The empty product is 1."""


class Polynomial:
    """Immutable. No coefficient is zero, and each is signed."""

    __slots__ = ("terms", "width")

    def __init__(self, width: int, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        self.width = width
        self.terms: dict[Monomial, int] = {}
        if terms:
            self._add(terms, 1)

    def _add(self, terms: Iterable[tuple[Monomial, int]], factor: int) -> Polynomial:
        """In place, so only for one that is being made."""
        own, half = self.terms, 1 << self.width - 1
        for monomial, coefficient in terms:
            total = coefficient * factor
            if own:
                total += own.get(monomial, 0)
            if not -half <= total < half:
                total = signed(total, self.width)
            if total:
                own[monomial] = total
            else:
                own.pop(monomial, None)
        return self

    def _copy(self) -> Polynomial:
        copy = Polynomial(self.width)
        copy.terms = self.terms.copy()
        return copy

    @staticmethod
    def number(number: int, width: int) -> Polynomial:
        return Polynomial(width, [((), number)])

    @staticmethod
    def variable(value: SSAValue, width: int) -> Polynomial:
        return Polynomial(width, [((value,), 1)])

    @property
    def constant_term(self) -> int:
        return self.terms.get((), 0)

    @property
    def constant(self) -> int | None:
        """Its value, if it has no variables."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    def variables(self) -> Iterator[SSAValue]:
        return chain.from_iterable(self.terms)

    def substituted(self, values: Mapping[SSAValue, Polynomial]) -> Polynomial:
        total = Polynomial(self.width)
        for monomial, coefficient in self.terms.items():
            if len(monomial) == 1 and (product := values.get(monomial[0])) is not None:
                total._add(product.terms.items(), coefficient)
                continue
            kept = tuple([value for value in monomial if value not in values])
            product = Polynomial(self.width, [(kept, 1)])
            for value in monomial:
                if value in values:
                    product *= values[value]
            total._add(product.terms.items(), coefficient)
        return total

    def _coerced(self, other: Polynomial | int) -> Iterable[tuple[Monomial, int]]:
        return [((), other)] if isinstance(other, int) else other.terms.items()

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return self._copy()._add(self._coerced(other), 1)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self._copy()._add(self._coerced(other), -1)

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return Polynomial(self.width)._add(self.terms.items(), other)
        products = (
            (tuple(sorted(left + right, key=id)) if right else left, a * b)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
        )
        return Polynomial(self.width, products)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))
