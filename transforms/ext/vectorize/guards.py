"""What is worked out before a vector loop: how far it may run, and whether it may at all."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ....dialects.interfaces import Operator
from ...loops.expansion import address_bits
from .accesses import Path
from .body import NarrowIndex
from .dependences import Pair, move_together
from .invariants import Preheader
from .plan import Plan


def sure_passes(plan: Plan, outside: Preheader) -> SSAValue:
    """How many exit tests in a row are sure to let the loop go on, in 64 bits.

    Those are the ones before the counter reaches its bound. It may yet step over that and wrap.
    """
    counter, compute = plan.counter, outside.builder.compute
    if plan.passes is not None:
        passes = outside.integer(plan.passes)
    else:
        order, size = counter.order, abs(counter.step)
        distance = (counter.limit - counter.first) * (1 if counter.step > 0 else -1)
        passes = outside.integer(distance - (order.strict and order.direction != 0))
        if size.bit_count() > 1:
            passes = compute(Operator.UDIV, passes, size)
        elif size > 1:
            passes = compute(Operator.LSHR, passes, size.bit_length() - 1)
        if order.direction:
            first, limit = outside.integer(counter.first), outside.integer(counter.limit)
            passes_once = compute(order.operator, first, limit)
            passes = compute(Operator.SELECT, passes_once, compute(Operator.ADD, passes, 1), 0)
    return outside.builder.resize(passes, i64, Operator.ZEXT)


class Guards:
    """`last` is the number of the last iteration that the vector loop may do."""

    def __init__(self, plan: Plan, outside: Preheader, last: SSAValue, lanes: int) -> None:
        self.plan = plan
        self.outside = outside
        self.last = last
        self.lanes = lanes
        self.compute = outside.builder.compute

    def conditions(self) -> Iterator[SSAValue]:
        if self.plan.accesses.unproved and self.plan.counter.first.width > 32:
            yield self.compute(Operator.ULT, self.last, 1 << 32)  # So no product below wraps.
        for index, constants in self.plan.accesses.unproved.items():
            yield from self._never_wraps(index, constants)
        for (first, second), pairs in self.plan.dependences.checks.items():
            check = self._far_enough if move_together(first, second) else self._disjoint
            yield check(first, second, pairs)

    def _plus(self, value: SSAValue, number: int) -> SSAValue:
        return self.compute(Operator.ADD, value, number) if number else value

    def _ends(self, start: SSAValue, step: int) -> tuple[SSAValue, SSAValue]:
        """The least and the greatest of an affine value."""
        moved = self.last if step == 1 else self.compute(Operator.MUL, self.last, step)
        end = self.compute(Operator.ADD, start, moved) if step else start
        return (start, end) if step > 0 else (end, start)

    def _never_wraps(self, narrow: NarrowIndex, constants: list[int]) -> Iterator[SSAValue]:
        affine = self.plan.body.affine(narrow.polynomial)
        assert affine is not None
        first = self.outside.first_index(narrow.polynomial)
        if narrow.polynomial.width == 64 and affine.first.constant != 0:
            # From near the limits of 64 bits, the other end could wrap.
            yield self.compute(Operator.ULT, self._plus(first, 1 << 31), 3 << 31)
        low, high = self._ends(first, affine.step.constant_term)
        least = -(1 << 31) if narrow.is_signed else 0
        yield self.compute(Operator.SGE, low, least - min(constants))
        yield self.compute(Operator.SLT, high, least + (1 << 32) - max(constants))

    def _start(self, path: Path) -> SSAValue:
        start = self.outside.start(path)
        return address_bits(self.outside.builder, start)

    def _far_enough(self, first: Path, second: Path, pairs: list[Pair]) -> SSAValue:
        ends: list[int] = []
        for pair in pairs:
            forbidden, sign = pair.forbidden(self.lanes), 1 if pair.first.path == first else -1
            ends += (sign * forbidden[0], sign * forbidden[-1])
        distance = self.compute(Operator.SUB, self._start(second), self._start(first))
        return self.compute(Operator.UGT, self._plus(distance, -min(ends)), max(ends) - min(ends))

    def _disjoint(self, first: Path, second: Path, pairs: list[Pair]) -> SSAValue:
        (low, end), (other_low, other_end) = (self._extent(each, pairs) for each in (first, second))
        is_below = self.compute(Operator.ULE, end, other_low)
        return self.compute(Operator.OR, is_below, self.compute(Operator.ULE, other_end, low))

    def _extent(self, path: Path, pairs: list[Pair]) -> tuple[SSAValue, SSAValue]:
        accesses = [each for pair in pairs for each in pair if each.path == path]
        low, high = self._ends(self._start(path), path.stride)
        return (
            self._plus(low, min(each.offset for each in accesses)),
            self._plus(high, max(each.offset + each.size for each in accesses)),
        )
