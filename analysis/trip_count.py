"""What a loop's exit tests say about its iterations.

A counter may wrap past its bound and go on, so nothing here assumes that it does not: each claim
comes from constants, from the branches that lead to the loop, or from the promises of its ops.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    Operator,
    branch_condition,
    is_conditional,
    no_signed_wrap,
    operands_if,
    width_of,
)
from ..ir import operands_of, successors_of, terminator_of
from .cfg import Edge, only_edge_into
from .conditions import comparison_of, values_on
from .induction import Evolution
from .polynomial import Polynomial

_LONGEST_APPROACH = 24
"""How many blocks before a loop are searched for its guards."""


class Order(NamedTuple):
    """An integer comparison, taken apart."""

    direction: int
    """1 for less, -1 for greater, 0 for equality."""
    strict: bool
    """False if equal operands satisfy it."""
    signed: bool = True

    @property
    def operator(self) -> Operator:
        return _OPERATORS[self]

    @property
    def negated(self) -> Order:
        return Order(-self.direction, not self.strict, self.signed)

    @property
    def swapped(self) -> Order:
        return Order(-self.direction, self.strict, self.signed)

    def limits(self, width: int) -> tuple[int, int]:
        least = -(1 << (width - 1)) if self.signed else 0
        return least, least + (1 << width) - 1


ORDERS = {
    Operator.EQ: Order(0, strict=False),
    Operator.NE: Order(0, strict=True),
    Operator.SLT: Order(1, strict=True),
    Operator.SLE: Order(1, strict=False),
    Operator.SGT: Order(-1, strict=True),
    Operator.SGE: Order(-1, strict=False),
    Operator.ULT: Order(1, strict=True, signed=False),
    Operator.ULE: Order(1, strict=False, signed=False),
    Operator.UGT: Order(-1, strict=True, signed=False),
    Operator.UGE: Order(-1, strict=False, signed=False),
}
_OPERATORS = {order: operator for operator, order in ORDERS.items()}


def ordering_of(condition: SSAValue, holds: bool = True) -> tuple[Order, SSAValue, SSAValue] | None:
    """The comparison of integers that is true when `condition` has the value `holds`."""
    found = comparison_of(condition, holds)
    if found is None or found.operator not in ORDERS or (width_of(found.left.type) or 0) <= 1:
        return None
    return ORDERS[found.operator], found.left, found.right


class Guards:
    """What the branches on the way into a loop have established."""

    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution

    def read_now(self) -> None:
        """For questions that will be asked after the branches have changed."""
        _ = self._facts

    @cached_property
    def _facts(self) -> list[tuple[Order, Polynomial, Polynomial]]:
        facts: list[tuple[Order, Polynomial, Polynomial]] = []
        for edge in self._approach():
            for condition, truth in values_on(edge):
                if (found := ordering_of(condition, holds=bool(truth))) is not None:
                    left, right = map(self.evolution.polynomial, found[1:])
                    facts += [(found[0], left, right), (found[0].swapped, right, left)]
        return facts

    def _approach(self) -> Iterator[Edge]:
        edge: Edge | None = self.evolution.entry
        outer = self.evolution.loop.parent
        for _ in range(_LONGEST_APPROACH):
            if edge is None:
                return
            yield edge
            if outer is not None and edge.source is outer.header:
                entries = [] if outer.irreducible else outer.entry_edges
                edge, outer = entries[0] if len(entries) == 1 else None, outer.parent
            else:
                edge = only_edge_into(edge.source)

    def interval(self, value: Polynomial, like: Order) -> tuple[int, int]:
        """The least and the greatest that an invariant can be, signed if `like` is."""
        least, greatest = low, high = like.limits(value.width)
        modulus = 1 << value.width
        if (number := value.constant) is not None:
            return (number := (number - least) % modulus + least), number
        low, high = _bounds_of_extension(value, low, high)
        for order, left, right in self._facts:
            if left.width != value.width or not order.direction or order.signed != like.signed:
                continue
            offset, limit = (value - left).constant, right.constant
            if offset is None or limit is None:
                continue
            limit = (limit - least) % modulus + least - order.direction * order.strict
            ends = (least, limit) if order.direction > 0 else (limit, greatest)
            if least <= ends[0] + offset and ends[1] + offset <= greatest:
                low, high = max(low, ends[0] + offset), min(high, ends[1] + offset)
        for order, left, right in self._facts:
            if order.operator is Operator.NE and left.width == value.width and low < high:
                offset, excluded = (value - left).constant, right.constant
                if offset is not None and excluded is not None:
                    low += (excluded + offset - low) % modulus == 0
                    high -= (excluded + offset - high) % modulus == 0
        return low, high

    def imply(self, order: Order, left: Polynomial, right: Polynomial) -> bool:
        """Whether a comparison of invariants is true whenever the loop is entered."""
        if left == right:
            return not order.strict
        (low, high), (least, greatest) = self.interval(left, order), self.interval(right, order)
        gaps = {1: least - high, -1: low - greatest}
        if order.direction and gaps[order.direction] >= order.strict:
            return True
        if not order.direction and order.strict and max(gaps.values()) > 0:
            return True
        if order.direction and (narrow := self._before_extension(left, right)) is not None:
            if self.imply(order._replace(signed=False), *narrow):
                return True
        stronger = (
            (order, Order(order.direction, True, order.signed)) if order.direction else [order]
        )
        for fact, a, b in self._facts:
            if fact in stronger and a.width == left.width and a - left == b - right:
                # A constant may be taken from both sides, if adding it did not wrap.
                gap = (a - left).constant
                if gap == 0 or (
                    gap and gap * order.direction > 0 and self.has_room(left, gap, order)
                ):
                    return True
        return False

    def _before_extension(self, *sides: Polynomial) -> list[Polynomial] | None:
        """The words that numbers of 64 bits are zero-extended from, if all of them are."""
        found: list[Polynomial] = []
        for side in sides if sides[0].width == 64 else ():
            if (number := side.constant) is not None:
                found += [Polynomial.number(number, 32)] if number >> 32 == 0 else []
            elif side == Polynomial.variable(value := next(side.variables()), 64):
                sources = operands_if(value, Operator.ZEXT) or ()
                found += (self.evolution.polynomial(s) for s in sources if width_of(s.type) == 32)
        return found if len(found) == len(sides) else None

    def has_room(self, value: Polynomial, amount: int, like: Order) -> bool:
        """Whether `value + amount` stays within the limits of its type."""
        least, greatest = like.limits(value.width)
        low, high = self.interval(value, like)
        if least <= low + amount and high + amount <= greatest:
            return True
        direction = 1 if amount > 0 else -1
        for order, left, right in self._facts:
            if left == value and order == Order(direction, True, like.signed):
                gap = (right - left).constant if left.width == value.width else None
                if abs(amount) <= max(direction * (gap or 0), 1):
                    return True
        return False


def _bounds_of_extension(value: Polynomial, least: int, greatest: int) -> tuple[int, int]:
    """Tighter ones, if it is a narrower number plus a constant."""
    variables = [*value.variables()]
    if len(variables) != 1 or value.terms.get((variables[0],)) != 1:
        return least, greatest
    signed = operands_if(variables[0], Operator.SEXT)
    if (narrow := signed or operands_if(variables[0], Operator.ZEXT)) is None:
        return least, greatest
    low, high = Order(1, True, signed is not None).limits(width_of(narrow[0].type) or value.width)
    low, high = low + value.constant_term, high + value.constant_term
    return (low, high) if least <= low and high <= greatest else (least, greatest)


@dataclass(frozen=True)
class Counter:
    """An exit that each iteration passes: the loop goes on while `tested` is before `bound`.

    `tested` is `first + k * step` in iteration k, and moves towards the bound.
    """

    evolution: Evolution
    guards: Guards
    exit: Edge
    order: Order
    tested: SSAValue
    bound: SSAValue
    first: Polynomial
    step: int

    @property
    def branch(self) -> Operation:
        return self.exit.terminator

    @property
    def limit(self) -> Polynomial:
        return self.evolution.polynomial(self.bound)

    @property
    def start(self) -> Polynomial:
        """The value one step before `first`."""
        return self.first - self.step

    @property
    def overshoot(self) -> int:
        """How far past the bound `tested` can be when the loop ends, with the step's sign."""
        return self.step - self.order.direction * self.order.strict

    @cached_property
    def never_wraps(self) -> bool:
        """`tested` moves one way from `first` until the loop ends."""
        if self.order.direction and self.guards.has_room(self.limit, self.overshoot, self.order):
            return True
        return self.order.signed and any(
            self.evolution.polynomial(self.tested) in map(self.evolution.polynomial, (old, new))
            and isinstance(new, OpResult)
            and no_signed_wrap(new.op)
            and old in operands_of(new.op)
            for old, new in self.evolution.next.items()
            if old in self.evolution.inductions
        )

    @property
    def is_finite(self) -> bool:
        """The test fails by the time `tested` reaches the bound."""
        return self.never_wraps if self.order.direction else abs(self.step) == 1

    @property
    def is_guarded(self) -> bool:
        """`start` is known to pass the test."""
        return self.guards.imply(self.order, self.start, self.limit)

    @cached_property
    def passes(self) -> int | None:
        """How many times the test lets the loop go on, if that is a constant."""
        sign, size = (1 if self.step > 0 else -1), abs(self.step)
        distance = ((self.limit - self.first) * sign).constant
        if distance is None:
            return None
        modulus = 1 << self.first.width
        if not self.order.direction:
            return distance % modulus // size if distance % modulus % size == 0 else None
        if self.guards.imply(self.order.negated, self.first, self.limit):
            return 0
        if not self.never_wraps:
            return None
        if self.guards.imply(self.order, self.first, self.limit):
            return (distance % modulus - self.order.strict) // size + 1
        if self.is_guarded and self.guards.has_room(self.limit, self.overshoot, self.order):
            return ((distance + size) % modulus - self.order.strict) // size
        return None

    @property
    def most_passes(self) -> int | None:
        if self.passes is not None:
            return self.passes
        if not self.is_finite:
            return None
        if not self.order.direction:
            return 1 << self.first.width
        low, high = self.guards.interval(self.first, self.order)
        least, greatest = self.guards.interval(self.limit, self.order)
        if self.guards.has_room(self.limit, self.overshoot, self.order):
            smallest, largest = self.order.limits(self.first.width)
            least = max(least, smallest - self.overshoot)
            greatest = min(greatest, largest - self.overshoot)
        distance = greatest - low if self.step > 0 else high - least
        return max((distance - self.order.strict) // abs(self.step) + 1, 0)


def counter_at(evolution: Evolution, block: Block, guards: Guards | None = None) -> Counter | None:
    """The counter that the terminator of `block` tests."""
    branch, loop = terminator_of(block), evolution.loop
    if not is_conditional(branch) or block not in evolution.unavoidable:
        return None
    stays = [target in loop for target in successors_of(branch)]
    comparison = ordering_of(branch_condition(branch), holds=stays[0])
    if comparison is None or stays[0] == stays[1]:
        return None
    order, tested, bound = comparison
    if evolution.is_invariant(tested):
        order, tested, bound = order.swapped, bound, tested
    affine = evolution.affine(tested) if evolution.is_invariant(bound) else None
    step = None if affine is None else affine.step.constant
    if affine is None or not step or step * order.direction < 0 or order.operator is Operator.EQ:
        return None
    exit_edge = Edge(branch, stays.index(False))
    guards = guards or Guards(evolution)
    return Counter(evolution, guards, exit_edge, order, tested, bound, affine.first, step)


def latch_counter(evolution: Evolution) -> Counter | None:
    """The counter of a rotated loop, which decides on the back edge itself."""
    return counter_at(evolution, evolution.back_edge.source)


def counters(evolution: Evolution) -> list[Counter]:
    guards = Guards(evolution)
    found = (counter_at(evolution, block, guards) for block in evolution.loop.own_blocks)
    return [counter for counter in found if counter is not None]
