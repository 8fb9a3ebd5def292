"""Polynomials over SSA values, with the wrapping arithmetic of one integer width.

Addition and multiplication modulo a power of two form a ring, so two computations with equal
polynomials give equal results, whatever overflows on the way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from xdsl.ir import SSAValue

from .folding import signed

Monomial = tuple[SSAValue, ...]
"""A product of values, in a canonical order. The empty product is 1."""


class Polynomial:
    """Immutable. No coefficient is zero, and each is signed."""

    __slots__ = ("terms", "width")

    def __init__(self, width: int, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.width = width
        self.terms = {m: c for m, total in sums.items() if (c := signed(total, width))}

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
        return None if any(self.terms) else self.constant_term

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    def variables(self) -> Iterator[SSAValue]:
        return (value for monomial in self.terms for value in monomial)

    def substituted(self, values: Mapping[SSAValue, Polynomial]) -> Polynomial:
        terms: list[tuple[Monomial, int]] = []
        for monomial, coefficient in self.terms.items():
            kept = tuple(value for value in monomial if value not in values)
            product = Polynomial(self.width, [(kept, coefficient)])
            for value in monomial:
                if value in values:
                    product *= values[value]
            terms += product.terms.items()
        return Polynomial(self.width, terms)

    def _coerced(self, other: Polynomial | int) -> Iterable[tuple[Monomial, int]]:
        return [((), other)] if isinstance(other, int) else other.terms.items()

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return Polynomial(self.width, [*self.terms.items(), *self._coerced(other)])

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        negated = ((monomial, -coefficient) for monomial, coefficient in self._coerced(other))
        return Polynomial(self.width, [*self.terms.items(), *negated])

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        products = (
            (tuple(sorted(left + right, key=id)) if right else left, a * b)
            for left, a in self.terms.items()
            for right, b in self._coerced(other)
        )
        return Polynomial(self.width, products)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))
