"""Which calls are worth inlining.

A call is replaced if its callee demands it, if the code gets no larger, or if the callee is small.
Larger callees compete for a budget, which goes to the calls that seem to run most for what they
add. A body with a single caller only moves. Each of these has a bound, so the work stays in step
with the input.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

from xdsl.ir import Operation

from ...analysis.call_graph import CallGraph, Node
from ...analysis.code_size import size_of_op
from ...analysis.heat import (
    Bid,
    function_weights,
    highest_refused,
    size_of_function,
    stands_alone,
    weight_of_op,
)
from ...analysis.kept import cfg_of, kept
from ...dialects.interfaces import (
    CALL,
    FUNCTION,
    INLINE_HINT,
    ONLY_DEMANDED_INLINING,
    constant_of,
    wants_fast_code,
    wants_small_code,
)
from ...ir import operands_of
from .inline_cost import Body, Cost

_FRAME = 3
"""The instructions that a function has for its own sake."""
_IN_LOOP_FACTOR = 4
_LARGEST_MOVED = 4000
_LARGEST_CALLER = 15000
_MOST_FOLDED_AWAY = 6
"""A body is not examined for a call if it is this many times too large."""
_ALLOWANCE_ALONE, _ALLOWANCE_AMONG_MANY = 1500, 60
_GENEROUS_GROWTH = 50
_MOST_MOVES = 3
"""How often an op may move up a chain of single callers, on average."""
_MOST_DEMANDED, _DEMANDED_FACTOR = 200_000, 20
"""Only a chain of demands that doubles at each step reaches this."""


class Site(NamedTuple):
    call: Operation
    caller: Node
    callee: Node
    weight: float
    """For each entry to the caller."""


class Budget:
    """What a module may still grow by. `threshold` and `growth` are those of `ssa-inline`."""

    def __init__(self, graph: CallGraph, threshold: int, growth: int) -> None:
        self.threshold = threshold
        self.weights = function_weights(graph)
        self.call_counts = Counter({node.name: len(node.callers) for node in graph.nodes.values()})
        total = sum(size_of_function(node.op) for node in self.weights)
        self.is_generous = stands_alone(graph) or any(wants_fast_code(n.op) for n in self.weights)
        self.hot_budget = self._hot_budget(growth)
        self.small_budget = _ALLOWANCE_ALONE + total * _GENEROUS_GROWTH // 100
        self.moving_budget = _ALLOWANCE_ALONE + total * _MOST_MOVES
        self.demanded_budget = _MOST_DEMANDED + total * _DEMANDED_FACTOR
        self.least_worth = highest_refused(self._bids(), self.hot_budget)

    def _hot_budget(self, usual: int) -> int:
        hundredths = sum(
            size_of_function(node.op) * (_GENEROUS_GROWTH if wants_fast_code(node.op) else usual)
            for node in self.weights
        )
        return hundredths // 100 + (_ALLOWANCE_ALONE if self.is_generous else _ALLOWANCE_AMONG_MANY)

    def _bids(self) -> Iterable[Bid]:
        """Of the calls that will need the budget, as far as their callees' present sizes tell."""
        for node in self.weights:
            for call, callee in node.calls:
                if callee not in self.weights or callee is None or callee.is_recursive:
                    continue
                site = Site(call, node, callee, weight_of_op(call, node.op))
                growth = size_of_function(callee.op) - size_of_op(call)
                if not self.is_last(callee) and self._small(site) < growth <= self._largest(site):
                    yield Bid(self._worth(site, growth), growth)

    def accept(self, site: Site, body: Body, caller_size: int) -> Cost | None:
        """Charges the call to a budget, unless it should stay."""
        call, described = site.call, CALL[type(site.call)]
        assert described is not None
        is_last, whole = self.is_last(site.callee), body.whole.size
        if not body.is_demanded:
            if ONLY_DEMANDED_INLINING in site.caller.op.attributes or _loses_restrictions(site):
                return None
            # It might come to call itself, and could then not be inlined.
            if site.callee.is_recursive and is_demanded(site.caller):
                return None
            if not is_last and whole > _MOST_FOLDED_AWAY * (self._largest(site) + size_of_op(call)):
                return None
        cost = body.cost(described.arguments(call))
        growth = cost.size - size_of_op(call)
        if body.is_demanded and growth <= self.demanded_budget:
            self.demanded_budget -= max(growth, 0)
        elif growth > 0 and caller_size + growth > _LARGEST_CALLER:
            return None
        elif is_last and self._should_move(site, cost.size, caller_size):
            self.moving_budget -= cost.size
        elif not self._afford(site, growth, cost.savings, whole):
            return None
        self.call_counts.update(cost.callees)
        if is_last:
            self.call_counts.subtract(body.whole.callees)
        self.call_counts[site.callee.name] -= 1
        return cost

    def accept_recursion(self, body: Body, copies: int, room: int) -> int | None:
        """Charges for copies of a function in itself, and says what they add, if that fits."""
        growth = copies * (body.whole.size + _FRAME)  # The frame is what a copy saves.
        if growth > min(room, self.hot_budget):
            return None
        self.hot_budget -= growth
        self.call_counts.update([*body.whole.callees] * copies)
        return growth

    def _afford(self, site: Site, growth: int, savings: int, whole: int) -> bool:
        callee, net = site.callee, growth - savings
        # Once all its calls are replaced, the callee itself goes.
        calls = max(self.call_counts[callee.name], 1)
        refund = 0 if callee.has_unknown_callers else (whole + _FRAME) // calls
        if growth <= 0:
            return True
        if growth <= self.small_budget:
            is_paid_for = whole - size_of_op(site.call) <= refund
            if is_paid_for or net <= self._small(site):
                self.small_budget -= growth
                return True
        if net > self._largest(site) or growth > self.hot_budget:
            return False
        if not wants_fast_code(site.caller.op) and self._worth(site, net) <= self.least_worth:
            return False
        self.hot_budget -= growth
        return True

    def is_last(self, callee: Node) -> bool:
        is_only_called = not callee.has_unknown_callers and not callee.is_recursive
        return self.call_counts[callee.name] == 1 and is_only_called

    def _should_move(self, site: Site, size: int, caller_size: int) -> bool:
        """A rare path stays apart if it would burden the common one: with the registers that it
        needs, or by making a small function too large to be inlined in turn."""
        caller, threshold = site.caller, self.threshold
        if size > min(_LARGEST_MOVED, self.moving_budget):
            return False
        if wants_small_code(caller.op) or size <= threshold // 2:
            return True
        if not site.weight or wants_small_code(site.callee.op):
            return False
        is_shared = self.call_counts[caller.name] > 1 and not caller.is_recursive
        return not (is_shared and site.weight < 1 and caller_size <= threshold)

    def _is_cold(self, site: Site) -> bool:
        return not site.weight * self.weights[site.caller] or wants_small_code(site.caller.op)

    def _small(self, site: Site) -> int:
        """The growth that needs no better reason than that a call is saved."""
        if self._is_cold(site):
            return 0
        is_hinted = INLINE_HINT in site.callee.op.attributes or wants_fast_code(site.callee.op)
        limit = self.threshold * (5 if is_hinted else 3) // 4
        if kept(_has_loop, site.callee.op):  # Beside a loop, a call costs little.
            limit //= 2
        return int(limit * min(site.weight * sqrt(self.weights[site.caller]), 1))

    def _largest(self, site: Site) -> int:
        """The growth that a call may have if the budget allows."""
        if self._is_cold(site):
            return 0
        constants = sum(constant_of(each) is not None for each in operands_of(site.call))
        limit = self.threshold * (2 + min(constants, 2)) // 2
        return limit * (_IN_LOOP_FACTOR if site.weight > 1 else 1)

    def _worth(self, site: Site, growth: int) -> float:
        return self.weights[site.caller] * site.weight / max(growth, 1)


def _has_loop(function: Operation) -> bool:
    return cfg_of(function.regions[0]).has_cycle


def is_demanded(node: Node) -> bool:
    facts = FUNCTION[type(node.op)]
    return facts is not None and facts.must_inline(node.op)


def _loses_restrictions(site: Site) -> bool:
    """In a caller's loop `restrict` says nothing, and the callee's own loops may depend on it."""
    callee, facts = site.callee, FUNCTION[type(site.callee.op)]
    if site.weight <= 1 or facts is None or not kept(_has_loop, callee.op):
        return False
    return any(facts.is_restricted(callee.op, each.index) for each in callee.parameters)
