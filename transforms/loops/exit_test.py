"""Ending a loop by a pointer that steps, so that its counter can go."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import Edge, only_edge_into
from ...analysis.trip_count import Counter
from ...dialects.interfaces import Operator, branch_condition, branch_of, operator_of
from ...ir import operands_of, ops_of, successors_of, terminator_of, users_of
from ...rewriting import Rewriter
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import split_edge
from .expansion import address_bits, expand
from .loop_pass import Change, LoopChange, LoopRewrite, Workspace


class Pointer(NamedTuple):
    """A new argument of the header, with its first value and its next."""

    current: SSAValue
    first: SSAValue
    next: SSAValue
    stride: int | None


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
        limit, first = (
            builder.resize(expand(builder, evolution, each), i64, Operator.SEXT)
            for each in (counter.limit, counter.first)
        )
        distance = compute(Operator.ADD, compute(Operator.SUB, limit, first), counter.step)
        self.origin = address_bits(builder, self.pointer.first)
        end = compute(Operator.ADD, self.origin, compute(Operator.MUL, distance, self.ratio))
        self.start = expand(builder, evolution, counter.first - counter.step)

        order = counter.order if self.ratio > 0 else counter.order.swapped
        order = order if counter.exit.position else order.negated
        following = address_bits(builder.before(counter.branch), self.pointer.next)
        rewriter.set_operand(counter.branch, 0, compute(order.operator, following, end))


@dataclass(eq=False, repr=False)
class CounterFromPointer(LoopChange):
    """Works the counter out from the pointer for its uses after the loop, which leaves it dead."""

    ending: EndByPointer
    uses: list[_LateUse]
    old_test: SSAValue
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
        rewriter.erase_if_dead([self.old_test])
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


def end_by_pointer(counter: Counter, pointer: Pointer, workspace: Workspace) -> Change | None:
    """Changes the test now, and gives the plan for the rest, which splits edges."""
    evolution, uses = counter.evolution, _late_uses(counter)
    ending = EndByPointer(evolution, workspace, counter, pointer)
    if uses is None or counter.first.width > 32 or (uses and abs(ending.ratio).bit_count() > 1):
        return None
    old_test = branch_condition(counter.branch)
    if not ending.apply():
        return None
    has_one_exit = len(evolution.loop.exit_edges) == 1
    return CounterFromPointer(
        evolution, workspace, ending, uses, old_test, counter.passes, has_one_exit
    )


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
            elif (passed := _edge_of(user, use.index)) is not None:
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


def _edge_of(op: Operation, operand: int) -> tuple[Edge, int] | None:
    """The edge that has this operand as an argument, and its position there."""
    if not successors_of(op):
        return None
    operand -= branch_of(op).own_operand_count(op)
    for position, size in enumerate(branch_of(op).edge_sizes(op)):
        if 0 <= operand < size:
            return Edge(op, position), operand
        operand -= size
    return None
