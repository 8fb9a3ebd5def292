"""Expressions over the generic operators, in Python's notation.

Terms give instructions their meaning, are the two sides and the guard of a rule, and are the
formulas that passes expand ops by. Integers wrap, `>>` fills with zeros, and `<` is signed. A
Python number takes the type of the term beside it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import TypeVar

from ..dialects.interfaces import Operator as Op
from .folding import fold_integers, signed

T = TypeVar("T")

OPEN = 0
"""The width of a term in a rule, which takes its types from the ops that it matches."""


@dataclass(eq=False, repr=False)
class Term:
    """An operator on terms, an input (`index`), or else the constant `number`."""

    width: int
    operator: Op | None = None
    operands: tuple[Term, ...] = ()
    index: int | None = None
    number: int = 0
    serial: int = field(default_factory=count().__next__, init=False, repr=False)
    """Greater for a later term, so that ops can be built in the order that a formula is written."""

    @property
    def known(self) -> int | None:
        """Its signed value, if it is a plain number."""
        is_number = type(self) is Term and self.operator is None and self.index is None
        return self.number if is_number else None

    def like(self, other: Term | int) -> Term:
        if isinstance(other, Term):
            return other
        return Term(self.width, number=other if self.width == OPEN else signed(other, self.width))

    def apply(self, operator: Op, *others: Term | int) -> Term:
        return Term(self.width, operator, (self, *map(self.like, others)))

    def test(self, comparison: Op, other: Term | int) -> Term:
        return Term(1, comparison, (self, self.like(other)))

    def choose(self, if_set: Term, if_clear: Term | int) -> Term:
        return Term(if_set.width, Op.SELECT, (self, if_set, if_set.like(if_clear)))

    def low(self, width: int) -> Term:
        return Term(width, Op.TRUNC, (self,))

    def sext(self, width: int = 64) -> Term:
        return Term(width, Op.SEXT, (self,))

    def zext(self, width: int = 64) -> Term:
        return Term(width, Op.ZEXT, (self,))

    def resize(self, width: int, is_signed: bool = False) -> Term:
        if width <= self.width:
            return self if width == self.width else self.low(width)
        return self.sext(width) if is_signed else self.zext(width)

    def ashr(self, other: Term | int) -> Term:
        return self.apply(Op.ASHR, other)

    def __add__(self, other: Term | int) -> Term:
        return self.apply(Op.ADD, other)

    def __sub__(self, other: Term | int) -> Term:
        return self.apply(Op.SUB, other)

    def __mul__(self, other: Term | int) -> Term:
        return self.apply(Op.MUL, other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply(Op.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self.apply(Op.OR, other)

    def __xor__(self, other: Term | int) -> Term:
        return self.apply(Op.XOR, other)

    def __radd__(self, other: int) -> Term:
        return self + other

    def __rsub__(self, other: int) -> Term:
        return self.like(other) - self

    def __rmul__(self, other: int) -> Term:
        return self * other

    def __rlshift__(self, other: int) -> Term:
        return self.like(other) << self

    def __neg__(self) -> Term:
        return self.like(0) - self

    def __invert__(self) -> Term:
        return self ^ -1

    def __lshift__(self, other: Term | int) -> Term:
        return self.apply(Op.SHL, other)

    def __rshift__(self, other: Term | int) -> Term:
        return self.apply(Op.LSHR, other)

    def __lt__(self, other: Term | int) -> Term:
        return self.test(Op.SLT, other)

    def __le__(self, other: Term | int) -> Term:
        return self.test(Op.SLE, other)

    def __gt__(self, other: Term | int) -> Term:
        return self.test(Op.SGT, other)

    def __ge__(self, other: Term | int) -> Term:
        return self.test(Op.SGE, other)

    def __eq__(self, other: Term | int) -> Term:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.test(Op.EQ, other)

    def __ne__(self, other: Term | int) -> Term:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.test(Op.NE, other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        """Python's `and`, `not` and `a < b < c` would quietly drop a part of a condition."""
        if self.width == 1:
            raise TypeError("a condition has no value yet; join conditions with `&`, `|` and `~`")
        return True

    @cached_property
    def steps(self) -> list[Term]:
        """Each term inside this one, once, after its operands."""
        steps: dict[Term, None] = {}
        pending = [self]
        while pending:
            missing = [operand for operand in pending[-1].operands if operand not in steps]
            if missing:
                pending += missing
            else:
                steps[pending.pop()] = None
        return list(steps)

    @cached_property
    def inputs(self) -> frozenset[int]:
        return frozenset(step.index for step in self.steps if step.index is not None)

    def evaluate(
        self,
        inputs: Sequence[T],
        constant: Callable[[int, int], T],
        apply: Callable[[Term, list[T]], T],
    ) -> T:
        """The value in any domain, given how to make a constant of a width and to take a step."""
        values: dict[Term, T] = {}
        for step in self.steps:
            if step.operator is not None:
                values[step] = apply(step, [values[operand] for operand in step.operands])
            elif step.index is not None:
                values[step] = inputs[step.index]
            else:
                values[step] = constant(step.number, step.width)
        return values[self]

    def fold(self, inputs: Sequence[int]) -> int:
        """The signed value on numbers."""
        numbers = [signed(number, 64) for number in inputs]
        return self.evaluate(numbers, lambda number, _: number, _fold_step)


def _fold_step(step: Term, operands: list[int]) -> int:
    assert step.operator is not None
    if step.operator is Op.SELECT:
        return operands[1] if operands[0] else operands[2]
    # A division by zero has no value, and only stands in the arm of a choice that is not taken.
    return fold_integers(step.operator, operands, step.operands[0].width, step.width) or 0
