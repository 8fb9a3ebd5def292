"""Cheaper tests for a counter that only ends its loop: of a pointer that steps, or against zero."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge, only_edge_into
from ...analysis.polynomial import Polynomial
from ...analysis.trip_count import ORDERS, Counter, Order
from ...dialects.interfaces import (
    Operator,
    branch_condition,
    branch_of,
    drop_promises,
    effects_of,
    operator_of,
)
from ...ir import operands_of, ops_of, successors_of, terminator_of, users_of
from ...rewriting import Rewriter
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import split_edge
from .expansion import add_variable, address_bits, expand, passes_polynomial, set_test
from .loop_pass import Change, LoopChange, LoopRewrite, Workspace, ops_in_loop

_MANY = 1 << 33
"""So many iterations, times any stride, are still far from the limits of 64 bits."""


class Pointer(NamedTuple):
    """An argument of the header, with its first value and its next."""

    current: SSAValue
    first: SSAValue
    next: SSAValue
    stride: int | None
    is_steady: bool
    """Each iteration makes an access near it."""


class _LateUse(NamedTuple):
    """A use of `tested + gap` after the loop: by an op, or as an argument of an exit edge."""

    user: Operation | Edge
    value: SSAValue
    gap: int


@dataclass(eq=False, repr=False)
class EndByPointer(LoopRewrite):
    """Makes the counter's branch test a pointer.

    The pointer is a linear function of a counter that does not wrap, so it orders alike.
    """

    counter: Counter
    pointer: Pointer
    is_small: bool
    """Its counter is signed, and 64 bits hold any distance to the bound. Otherwise that distance
    is known to lie ahead, and is taken as unsigned."""
    origin: SSAValue = field(init=False)
    """The bits of the pointer's first value, once this has run."""
    start: SSAValue = field(init=False)
    """The counter's value before the first iteration, likewise."""

    @property
    def ratio(self) -> int:
        """The bytes that the pointer moves for each unit of the counter."""
        return (self.pointer.stride or 0) // self.counter.step

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, counter, builder = self.evolution, self.counter, self.before_loop()
        compute = builder.compute
        order = Order(counter.order.direction, counter.order.strict)
        if self.is_small:
            limit, first = (
                builder.resize(expand(builder, evolution, each), i64, Operator.SEXT)
                for each in (counter.limit, counter.first)
            )
            distance = compute(Operator.ADD, compute(Operator.SUB, limit, first), counter.step)
            scale = self.ratio
        else:
            distance = _distance_ahead(builder, counter)
            scale = self.ratio if counter.step > 0 else -self.ratio
            if abs(counter.step) == 1:  # The end may lie past the top of memory.
                distance = distance if order.strict else compute(Operator.ADD, distance, 1)
                order = ORDERS[Operator.NE]
        self.origin = address_bits(builder, self.pointer.first)
        end = compute(Operator.ADD, self.origin, compute(Operator.MUL, distance, scale))
        self.start = expand(builder, evolution, counter.start)

        step = self.pointer.next
        while isinstance(step, OpResult):  # The last value, which may be out of bounds, now counts.
            drop_promises(step.op)
            rewriter.notify_op_modified(step.op)
            step = operands_of(step.op)[0]
        following = address_bits(builder.before(counter.branch), self.pointer.next)
        set_test(builder, counter, order if self.ratio > 0 else order.swapped, following, end)


def _distance_ahead(builder: Builder, counter: Counter) -> SSAValue:
    """From the counter's start to its bound. A test by `!=` may go round all numbers."""
    short = 0 if counter.is_guarded or counter.first.width == 64 else abs(counter.step)
    distance = (counter.limit - counter.start) * (1 if counter.step > 0 else -1) - short
    wide = builder.resize(expand(builder, counter.evolution, distance), i64, Operator.ZEXT)
    return builder.compute(Operator.ADD, wide, short) if short else wide


@dataclass(eq=False, repr=False)
class CountDown(LoopRewrite):
    """Counts the iterations down to zero, which needs neither a bound nor a comparison."""

    counter: Counter
    passes: Polynomial

    def carry_out(self, rewriter: Rewriter) -> None:
        builder = self.before_loop()
        trips = expand(builder, self.evolution, self.passes + 1)
        _, left = add_variable(builder, self.evolution, trips, -1)
        set_test(builder, self.counter, ORDERS[Operator.NE], left, 0)


@dataclass(eq=False, repr=False)
class CounterFromPointer(LoopChange):
    """Works the counter out from the pointer for its uses after the loop, which leaves it dead."""

    ending: EndByPointer
    uses: list[_LateUse]
    passes: int | None
    has_one_exit: bool

    def change(self, rewriter: Rewriter) -> list[Copy]:
        landing = cache(lambda edge: terminator_of(split_edge(edge)))
        builder, tested_in = self.workspace.builder, cache(self._tested_in)
        for use in self.uses:
            user = landing(use.user) if isinstance(use.user, Edge) else use.user
            for index, value in enumerate(operands_of(user)):
                if value is use.value and user.parent is not None:
                    tested = tested_in(user.parent)
                    total = builder.before(user).compute(Operator.ADD, tested, use.gap)
                    rewriter.set_operand(user, index, total)
        return []

    def _tested_in(self, block: Block) -> SSAValue:
        """The counter from the pointer; from its next value if only that need stay alive."""
        ending, builder = self.ending, self.workspace.builder.before(ops_of(block)[0])
        counter, pointer, start = ending.counter, ending.pointer, ending.start
        compute = builder.compute
        is_last = self.has_one_exit or only_edge_into(block) == counter.exit
        if is_last and self.passes is not None:
            return compute(Operator.ADD, start, (self.passes + 1) * counter.step)
        here = address_bits(builder, pointer.next if is_last else pointer.current)
        high, low = (here, ending.origin) if ending.ratio > 0 else (ending.origin, here)
        moved = compute(Operator.SUB, high, low)
        steps = compute(Operator.ASHR, moved, abs(ending.ratio).bit_length() - 1)
        total = compute(Operator.ADD, builder.resize(steps, start.type, Operator.SEXT), start)
        return total if is_last else compute(Operator.ADD, total, counter.step)


def cheapen_test(
    counter: Counter, never_wraps: bool, pointers: list[Pointer], workspace: Workspace
) -> Change | None:
    """Changes the test now, and gives the plan for the rest, which splits edges."""
    evolution = counter.evolution
    if counter.first.width > 64 or (uses := _late_uses(counter)) is None:
        return None
    is_small = never_wraps and _is_small(counter)
    for pointer in pointers:
        if not pointer.stride or pointer.stride % counter.step or abs(pointer.stride) >> 28:
            continue
        ending = EndByPointer(evolution, workspace, counter, pointer, is_small)
        if uses and abs(ending.ratio).bit_count() > 1:
            continue
        if is_small or _ends_ahead(counter, pointer):
            passes, has_one_exit = counter.passes, len(evolution.loop.exit_edges) == 1
            rest = CounterFromPointer(evolution, workspace, ending, uses, passes, has_one_exit)
            return rest if ending.apply() else None
    is_cheap = counter.limit.constant == 0 and counter.tested in evolution.next.values()
    if not (uses or is_cheap) and counter.is_finite and counter.first.width >= 32:
        if (passes := passes_polynomial(counter)) is not None:
            CountDown(evolution, workspace, counter, passes).apply()
    return None


def _is_small(counter: Counter) -> bool:
    if not counter.order.signed or counter.first.width <= 32:
        return counter.order.signed
    ends = (counter.guards.interval(each, counter.order) for each in (counter.first, counter.limit))
    return all(abs(end) < _MANY for interval in ends for end in interval)


def _ends_ahead(counter: Counter, pointer: Pointer) -> bool:
    """Whether the pointer gets to its end just when the counter does, and not a round earlier."""
    loop = counter.evolution.loop
    if counter.order.direction and not (counter.never_wraps and counter.is_guarded):
        return False
    if abs(counter.step) == abs(pointer.stride or 0) == 1:
        return True
    if counter.most_passes is not None and counter.most_passes < _MANY:
        return True
    # If the loop must do all its iterations, their accesses lie within one object.
    may_leave = len(loop.exit_edges) > 1 or any(effects_of(o).observable for o in ops_in_loop(loop))
    may_go_round = not counter.order.direction and abs(counter.step).bit_count() > 1
    return pointer.is_steady and not (may_leave or may_go_round)


def _late_uses(counter: Counter) -> list[_LateUse] | None:
    """None if the loop does more with its counter than step it and test it."""
    evolution, loop = counter.evolution, counter.evolution.loop
    tested, condition = evolution.polynomial(counter.tested), branch_condition(counter.branch)
    pending = [value for value in tested.variables() if value in evolution.next]
    if len(pending) != 1 or users_of(condition) != [counter.branch]:
        return None
    found: list[_LateUse] = []
    seen = set(pending)
    while pending:
        value = pending.pop()
        if (gap := (evolution.polynomial(value) - tested).constant) is None:
            return None
        derived: list[SSAValue] = []
        for use in value.uses:
            user = use.operation
            if user.parent not in loop:
                found.append(_LateUse(user, value, gap))
            elif (passed := edge_passing(user, use.index)) is not None:
                edge, position = passed
                if edge.target in loop:
                    derived.append(edge.target.args[position])
                elif edge.can_split:
                    found.append(_LateUse(edge, value, gap))
                else:
                    return None
            elif operator_of(user) is Operator.ADD:
                derived += user.results
            elif user is not condition.owner:
                return None
        fresh = [each for each in dict.fromkeys(derived) if each not in seen]
        if any(each in evolution.next for each in fresh):
            return None
        seen.update(fresh)
        pending += fresh
    return found


def edge_passing(op: Operation, operand: int) -> tuple[Edge, int] | None:
    """The edge that has this operand as an argument, and its position there."""
    if not successors_of(op):
        return None
    operand -= branch_of(op).own_operand_count(op)
    for position, size in enumerate(branch_of(op).edge_sizes(op)):
        if 0 <= operand < size:
            return Edge(op, position), operand
        operand -= size
    return None
