"""Index-set splitting: a test of the counter that changes its outcome at most once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.polynomial import Polynomial
from ...analysis.trip_count import Counter, Order, latch_counter, ordering_of
from ...dialects.interfaces import Operator, branch_condition, integer_of, is_conditional
from ...ir import block_of, successors_of, terminator_of
from ...rewriting import Rewriter
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import replace_with_jump
from .copying import Copier, is_brief, retested, twin
from .expansion import expand
from .loop_pass import (
    ROUND_PATTERNS,
    Change,
    LoopChange,
    LoopPass,
    Workspace,
    ops_in_loop,
)


class _Threshold(NamedTuple):
    """A branch that takes `early` while the counter is before `limit`, and its other edge after."""

    early: Edge
    order: Order
    limit: Polynomial

    @property
    def late(self) -> Edge:
        return Edge(self.early.terminator, 1 - self.early.position)


@dataclass(eq=False, repr=False)
class DecideBranches(LoopChange):
    """Replaces with jumps the branches that take the same edge in every iteration."""

    taken: list[Edge]

    def change(self, rewriter: Rewriter) -> list[Copy]:
        for edge in self.taken:
            replace_with_jump(edge)
        return []


@dataclass(eq=False, repr=False)
class SplitAtThreshold(LoopChange):
    """Puts a copy of the loop, for the iterations up to a threshold, before the original."""

    counter: Counter
    threshold: _Threshold

    def change(self, rewriter: Rewriter) -> list[Copy]:
        counter, threshold = self.counter, self.threshold
        enter, bound = self._entry_and_bound(self.before_loop())
        copier = Copier(self.evolution)
        (first,) = copier.run_ahead(counter, enter, 1, lambda copy: retested(counter, copy, bound))
        replace_with_jump(twin(threshold.early, first))
        replace_with_jump(threshold.late)
        return copier.finished()

    def _entry_and_bound(self, builder: Builder) -> tuple[SSAValue, SSAValue]:
        counter, threshold, order = self.counter, self.threshold, self.threshold.order
        value = partial(expand, builder, self.evolution)
        limit, own_limit = value(threshold.limit), value(counter.limit)
        enter = builder.compute(order.operator, value(counter.first - counter.step), limit)
        # The threshold, as a bound for the counter's own comparison. It is chosen only where the
        # adjustment cannot wrap.
        adjusted = value(threshold.limit + order.direction * (counter.order.strict - order.strict))
        is_nearer = builder.compute(counter.order.operator, limit, own_limit)
        return enter, builder.compute(Operator.SELECT, is_nearer, adjusted, own_limit)


@dataclass(frozen=True)
class SplitPass(LoopPass):
    """Decide the branches in a rotated loop that compare its counter with an invariant.

    One whose outcome is the same over the counter's whole range goes. For any other, a hot
    innermost loop becomes two: one for the iterations up to the threshold, and one for the rest.
    `budget` is the largest loop, in ops, that is split.
    """

    name = "ssa-split"
    patterns = (DecideBranches, SplitAtThreshold, *ROUND_PATTERNS)
    rounds = 6

    budget: int = 100

    def suits(self, loop: Loop) -> bool:
        branches = (terminator_of(block) for block in loop.blocks if block is not loop.latch)
        return loop.is_rotated and any(_compares_with_invariant(each, loop) for each in branches)

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        counter = latch_counter(evolution)
        if counter is None or not counter.order.direction:
            return None
        thresholds = list(_thresholds(counter))
        if not thresholds or not counter.is_guarded:
            return None
        if not counter.guards.has_room(counter.limit, counter.overshoot, counter.order):
            return None
        if taken := [edge for each in thresholds if (edge := _only_outcome(counter, each))]:
            return DecideBranches(evolution, workspace, taken)
        chosen = next((t for t in thresholds if t.early.source in evolution.unavoidable), None)
        if chosen is None or evolution.loop.children or is_brief(evolution):
            return None
        if not all(target in evolution.loop for target in successors_of(chosen.early.terminator)):
            return None
        if not workspace.is_hot(evolution.loop):
            return None
        size = len(ops_in_loop(evolution.loop))
        if size > self.budget or not workspace.afford(size):
            return None
        return SplitAtThreshold(evolution, workspace, counter, chosen)


def _compares_with_invariant(branch: Operation, loop: Loop) -> bool:
    if not is_conditional(branch) or (found := ordering_of(branch_condition(branch))) is None:
        return False
    order, *sides = found
    is_fixed = (block_of(each) not in loop or integer_of(each) is not None for each in sides)
    return order.direction != 0 and any(is_fixed)


def _thresholds(counter: Counter) -> Iterator[_Threshold]:
    evolution = counter.evolution
    current = evolution.polynomial(counter.tested) - counter.step
    for branch in map(terminator_of, evolution.loop.blocks):
        if branch is counter.branch or not is_conditional(branch):
            continue
        if (comparison := ordering_of(branch_condition(branch))) is None:
            continue
        order, varying, fixed = comparison
        if evolution.is_invariant(varying):
            order, varying, fixed = order.swapped, fixed, varying
        if not order.direction or order.signed != counter.order.signed:
            continue
        if evolution.is_invariant(fixed) and evolution.polynomial(varying) == current:
            agrees = order.direction == counter.order.direction
            early = Edge(branch, 0 if agrees else 1)
            yield _Threshold(early, order if agrees else order.negated, evolution.polynomial(fixed))


def _only_outcome(counter: Counter, threshold: _Threshold) -> Edge | None:
    guards, order = counter.guards, threshold.order
    if guards.imply(order.negated, counter.first - counter.step, threshold.limit):
        return threshold.late
    gap = Order(order.direction, order.strict and not counter.order.strict, order.signed)
    return threshold.early if guards.imply(gap, counter.limit, threshold.limit) else None
