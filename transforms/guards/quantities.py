"""Indices and sizes as formulas, which can be compared, bounded, and computed at another place.

A quantity is a sum of multiples of atoms, in 64 bits. A narrower value counts as sign-extended.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, reduce
from typing import TypeAlias

from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ...analysis.folding import signed
from ...diagnostics import Error


class Measure(Enum):
    RANK = auto()
    SIZE = auto()
    STRIDE = auto()
    UNCHECKED_SIZE = auto()
    """One that an op has just been told, and that may be anything."""


@dataclass(frozen=True)
class Extent:
    """A number in a `memref`'s descriptor."""

    array: SSAValue
    measure: Measure
    dimension: int = 0
    rank: int = 0
    """What that of an unranked array has been found to be."""


class Function(Enum):
    PRODUCT = auto()
    MIN = auto()
    MAX = auto()
    QUOTIENT = auto()
    """Rounded down. This and the next take a positive divisor."""
    REMAINDER = auto()


@dataclass(frozen=True)
class Applied:
    function: Function
    lhs: Quantity
    rhs: Quantity


Leaf: TypeAlias = SSAValue | Extent
Atom: TypeAlias = Leaf | Applied


class Quantity:
    """Immutable. No coefficient is zero."""

    def __init__(self, constant: int = 0, terms: Iterable[tuple[Atom, int]] = ()) -> None:
        sums: dict[Atom, int] = {}
        for atom, coefficient in terms:
            sums[atom] = sums.get(atom, 0) + coefficient
        self.terms = {atom: c for atom, total in sums.items() if (c := signed(total, 64))}
        self.constant = signed(constant, 64)

    @staticmethod
    def of(atom: Atom) -> Quantity:
        return Quantity(0, [(atom, 1)])

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    @cached_property
    def variable_part(self) -> frozenset[tuple[Atom, int]]:
        return frozenset(self.terms.items())

    @cached_property
    def values(self) -> frozenset[SSAValue]:
        """All that must be at hand to compute it."""
        found: set[SSAValue] = set()
        for atom in self.terms:
            if isinstance(atom, Applied):
                found |= atom.lhs.values | atom.rhs.values
            else:
                found.add(atom.array if isinstance(atom, Extent) else atom)
        return frozenset(found)

    @cached_property
    def weight(self) -> int:
        """How many atoms it takes to write it out."""
        applied = (atom for atom in self.terms if isinstance(atom, Applied))
        return len(self.terms) + sum(atom.lhs.weight + atom.rhs.weight for atom in applied)

    def replace(self, atom: Atom, other: Quantity) -> Quantity:
        """With `other` in the term of `atom`. Atoms within others stay."""
        return self + (other - Quantity.of(atom)) * self.terms.get(atom, 0)

    def substitute(self, meaning: Callable[[Leaf], Quantity]) -> Quantity:
        total = Quantity(self.constant)
        for atom, coefficient in self.terms.items():
            if isinstance(atom, Applied):
                new = apply(
                    atom.function, atom.lhs.substitute(meaning), atom.rhs.substitute(meaning)
                )
            else:
                new = meaning(atom)
            total += new * coefficient
        return total

    def __add__(self, other: Quantity | int) -> Quantity:
        if isinstance(other, int):
            return Quantity(self.constant + other, self.terms.items())
        return Quantity(self.constant + other.constant, [*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Quantity | int) -> Quantity:
        return self + other * -1

    def __mul__(self, other: Quantity | int) -> Quantity:
        if isinstance(other, int):
            terms = ((atom, coefficient * other) for atom, coefficient in self.terms.items())
            return Quantity(self.constant * other, terms)
        if other.number is not None:
            return self * other.number
        if self.number is not None:
            return other * self.number
        return Quantity.of(Applied(Function.PRODUCT, self, other))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantity) and (self - other).number == 0

    def __hash__(self) -> int:
        return hash((self.constant, self.variable_part))


ZERO, ONE = Quantity(0), Quantity(1)
_ON_NUMBERS: dict[Function, Callable[[int, int], int]] = {
    Function.MIN: min,
    Function.MAX: max,
    Function.QUOTIENT: lambda a, b: a // max(b, 1),
    Function.REMAINDER: lambda a, b: a % max(b, 1),
}


def apply(function: Function, lhs: Quantity, rhs: Quantity) -> Quantity:
    if function is Function.PRODUCT:
        return lhs * rhs
    if lhs.number is not None and rhs.number is not None:
        return Quantity(_ON_NUMBERS[function](lhs.number, rhs.number))
    if function is Function.QUOTIENT and rhs.number == 1:
        return lhs
    return Quantity.of(Applied(function, lhs, rhs))


def fold(function: Function, quantities: Sequence[Quantity]) -> Quantity:
    return reduce(lambda lhs, rhs: apply(function, lhs, rhs), quantities or [ONE])


def product(quantities: Sequence[Quantity]) -> Quantity:
    return fold(Function.PRODUCT, quantities)


_AFFINE: dict[AffineBinaryOpKind, Callable[[Quantity, Quantity], Quantity]] = {
    AffineBinaryOpKind.Add: Quantity.__add__,
    AffineBinaryOpKind.Mul: Quantity.__mul__,
    AffineBinaryOpKind.Mod: lambda a, b: apply(Function.REMAINDER, a, b),
    AffineBinaryOpKind.FloorDiv: lambda a, b: apply(Function.QUOTIENT, a, b),
    AffineBinaryOpKind.CeilDiv: lambda a, b: apply(Function.QUOTIENT, a * -1, b) * -1,
}


def evaluate(root: AffineExpr, operands: Sequence[Quantity], dimensions: int) -> Quantity:
    """`operands` are the dimensions, then the symbols."""
    stack: list[Quantity] = []
    for node in root.post_order():
        if isinstance(node, AffineBinaryOpExpr):
            rhs, lhs = stack.pop(), stack.pop()
            stack.append(_AFFINE[node.kind](lhs, rhs))
        elif isinstance(node, AffineConstantExpr):
            stack.append(Quantity(node.value))
        else:
            assert isinstance(node, AffineDimExpr | AffineSymExpr)
            position = node.position + (dimensions if isinstance(node, AffineSymExpr) else 0)
            if position >= len(operands):
                raise Error(f"there is no operand for '{node}'")
            stack.append(operands[position])
    return stack[0]
