"""Inlining, callees first, so that each is measured and copied in its simplified form.

A call is replaced if its callee demands it, if the code gets no larger, or if the callee is small.
Larger callees compete for a budget, which goes to the calls that seem to run most for what they
add. A body with a single caller only moves. Each of these has a bound, so the work stays in step
with the input.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.call_graph import CallGraph, Node
from ...analysis.cfg import ops_in
from ...analysis.code_size import size_of_op
from ...analysis.heat import (
    Bid,
    block_weights,
    function_weights,
    highest_refused,
    size_of_function,
    stands_alone,
    weight_of_op,
)
from ...analysis.kept import cfg_of, keeping_analyses, kept
from ...dialects.interfaces import (
    CALL,
    FUNCTION,
    INLINE_HINT,
    ONLY_DEMANDED_INLINING,
    STACK_GUARD_SIZE,
    constant_of,
    stack_protector_of,
    wants_fast_code,
    wants_small_code,
)
from ...ir import operands_of
from ...rewriting import PatternPass, apply_once
from .arguments import CallDirectly
from .dce import remove_dead_code
from .edit.edges import pruned_cfg
from .function_pass import is_plain_cfg
from .globals import EraseDeadSymbols
from .gvn import reuse_values
from .inline_call import InlineCall, can_inline
from .inline_callees import simplify_callee
from .inline_cost import Body, Cost
from .sccp import Constants
from .simplify import simplify
from .simplify_cfg import simplify_cfg
from .sroa import replace_aggregates

_FRAME = 3
"""The instructions that a function has for its own sake."""
_IN_LOOP_FACTOR = 4
_LARGEST_MOVED = 4000
_LARGEST_CALLER = 15000
_MOST_FOLDED_AWAY = 6
"""A body is not examined for a call if it is this many times too large."""
_MOST_STACK = 1 << 16
"""The bytes by which inlined slots may enlarge a frame; by far less if it recurs."""
_MOST_RECURSIVE_STACK = 64
_ALLOWANCE_ALONE, _ALLOWANCE_AMONG_MANY = 1500, 60
_GENEROUS_GROWTH = 50
_MOST_MOVES = 3
"""How often an op may move up a chain of single callers, on average."""
_MOST_DEMANDED, _DEMANDED_FACTOR = 200_000, 20
"""Only a chain of demands that doubles at each step reaches this."""
_MOST_ROUNDS = 4
_WORTH_SIMPLIFYING = 200
"""The instructions in all copies of a callee but one."""


@dataclass(frozen=True)
class InlinePass(PatternPass):
    """Replace calls with their callees' bodies, and simplify the callers.

    A callee is measured in instructions, after its constant arguments are folded in. It goes in if
    it is `always_inline`, if this is its only call, or if the code gets no larger. Off cold paths,
    and unless the caller is to be small, it may add up to three quarters of `threshold`, or five
    quarters if it is marked `inline`: less if the call is conditional, or the callee has a loop.

    The calls that seem to run most may add `threshold`, or four times that in a loop, until the
    module has grown by `growth` percent and a fixed allowance. A function goes into itself while
    that adds at most `recursion`.

    Callees come first. One that may be copied several times is simplified before it is measured,
    by `ssa-loads`, `ssa-merge-tests`, `ssa-thread-jumps`, `ssa-simplify` and `ssa-simplify-cfg`,
    except for those in `disable`.
    """

    name = "ssa-inline"
    patterns = (InlineCall, CallDirectly, EraseDeadSymbols)

    threshold: int = 50
    recursion: int = 100
    growth: int = 8
    disable: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        if any(
            callee and callee.is_final_function
            for n in graph.nodes.values()
            for _, callee in n.calls
        ):
            with keeping_analyses():  # Weights and sizes are asked for at each call.
                _Inliner(self, ctx, graph).run()
            apply_once([EraseDeadSymbols()], [op])


class _Site(NamedTuple):
    call: Operation
    caller: Node
    callee: Node
    weight: float
    """For each entry to the caller."""


class _Choice(NamedTuple):
    callee: Operation
    constants: Constants | None = None


class _Inliner:
    def __init__(self, options: InlinePass, ctx: Context, graph: CallGraph) -> None:
        self.ctx = ctx
        self.options = options
        self.graph = graph
        self.weights = function_weights(graph)
        self.bodies: dict[Node, Body | None] = {}
        self.call_counts = Counter({node.name: len(node.callers) for node in graph.nodes.values()})
        total = sum(size_of_function(node.op) for node in self.weights)
        self.is_generous = stands_alone(graph) or any(wants_fast_code(n.op) for n in self.weights)
        self.hot_budget = self._hot_budget()
        self.small_budget = _ALLOWANCE_ALONE + total * _GENEROUS_GROWTH // 100
        self.moving_budget = _ALLOWANCE_ALONE + total * _MOST_MOVES
        self.demanded_budget = _MOST_DEMANDED + total * _DEMANDED_FACTOR
        self.least_worth = highest_refused(self._bids(), self.hot_budget)

    def _hot_budget(self) -> int:
        usual = self.options.growth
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
                site = _Site(call, node, callee, weight_of_op(call, node.op))
                growth = size_of_function(callee.op) - size_of_op(call)
                if not self._is_last(callee) and self._small(site) < growth <= self._largest(site):
                    yield Bid(self._worth(site, growth), growth)

    def run(self) -> None:
        for component in self.graph.components:
            # On a cycle, the small ones are those that the others may take in.
            for node in sorted(component, key=lambda each: size_of_function(each.op)):
                if is_plain_cfg(node.op):
                    self._inline_into(node)
                    if self._may_be_copied(node):
                        simplify_callee(self.ctx, node.op, self.options.disable)
                self.bodies.pop(node, None)
            if len(component) == 1 and component[0].is_recursive:
                self._inline_into_itself(component[0])

    def _may_be_copied(self, node: Node) -> bool:
        """So often that simplifying it first saves work. Straight code is simple already."""
        copies = self.call_counts[node.name] - 1
        if not node.is_final_function or not copies or len(node.op.regions[0].blocks) == 1:
            return False
        size = size_of_function(node.op)
        is_wanted = _is_demanded(node) or size <= self.options.threshold
        return is_wanted and copies * size >= _WORTH_SIMPLIFYING

    def _body(self, node: Node) -> Body | None:
        if node not in self.bodies:
            self.bodies[node] = Body.of(node.op)
        return self.bodies[node]

    def _sites(self, node: Node, calls: Iterable[Operation]) -> list[_Site]:
        """Those that could be inlined, heaviest first."""
        sites: list[_Site] = []
        pruned_cfg(node.op.regions[0])
        weights = block_weights(node.op)
        for op in calls:
            call = CALL[type(op)]
            callee = None if call is None else self.graph.nodes.get(call.callee(op) or "")
            if callee is not None and op.parent is not None and can_inline(op, callee):
                sites.append(_Site(op, node, callee, weights[op.parent]))
        return sorted(sites, key=lambda site: -site.weight)

    def _inline_into(self, node: Node) -> None:
        """A further round is for the calls through pointers whose targets have become known."""
        calls = [call for call, _ in node.calls]
        stack = _MOST_RECURSIVE_STACK if node.is_recursive else _MOST_STACK
        for round_ in range(_MOST_ROUNDS):
            size, chosen = size_of_function(node.op), dict[Operation, _Choice]()
            for site in self._sites(node, calls) if calls else ():
                body = None if site.callee is node else self._body(site.callee)
                if body is None or body.calls_itself or not _fits_frame(body, node.op, stack):
                    continue
                if (cost := self._accept(site, body, size)) is not None:
                    self.call_counts[site.callee.name] -= 1
                    size += cost.size - size_of_op(site.call)
                    stack -= body.stack
                    chosen[site.call] = _Choice(body.function, cost.constants)
            if chosen:
                _inline_all(node.op, chosen)
                if self.call_counts[node.name] and not self._is_last(node):
                    _share_values(node.op)
            elif round_:
                return
            calls = self._reveal_calls(node, set(calls)) if node.calls else []

    def _reveal_calls(self, node: Node, seen: set[Operation]) -> list[Operation]:
        """The calls that were indirect until now, and those that came in and must be inlined."""
        region = node.op.regions[0]
        before = [op for op in ops_in(region) if CALL[type(op)] is not None]
        calls, old = before, set(before)
        if apply_once([CallDirectly(self.graph)], before):
            calls = [op for op in ops_in(region) if CALL[type(op)] is not None]
        found: list[Operation] = []
        for op in calls:
            call = CALL[type(op)]
            callee = self.graph.nodes.get((call and call.callee(op)) or "")
            if callee is not None and op not in seen and (op not in old or _is_demanded(callee)):
                found.append(op)
        return found

    def _accept(self, site: _Site, body: Body, caller_size: int) -> Cost | None:
        """Charges the call to a budget, unless it should stay."""
        call, described = site.call, CALL[type(site.call)]
        assert described is not None
        is_last, whole = self._is_last(site.callee), body.whole.size
        if not body.is_demanded:
            if ONLY_DEMANDED_INLINING in site.caller.op.attributes or _loses_restrictions(site):
                return None
            # It might come to call itself, and could then not be inlined.
            if site.callee.is_recursive and _is_demanded(site.caller):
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
        return cost

    def _afford(self, site: _Site, growth: int, savings: int, whole: int) -> bool:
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

    def _is_last(self, callee: Node) -> bool:
        is_only_called = not callee.has_unknown_callers and not callee.is_recursive
        return self.call_counts[callee.name] == 1 and is_only_called

    def _should_move(self, site: _Site, size: int, caller_size: int) -> bool:
        """A rare path stays apart if it would burden the common one: with the registers that it
        needs, or by making a small function too large to be inlined in turn."""
        caller, threshold = site.caller, self.options.threshold
        if size > min(_LARGEST_MOVED, self.moving_budget):
            return False
        if wants_small_code(caller.op) or size <= threshold // 2:
            return True
        if not site.weight or wants_small_code(site.callee.op):
            return False
        is_shared = self.call_counts[caller.name] > 1 and not caller.is_recursive
        return not (is_shared and site.weight < 1 and caller_size <= threshold)

    def _is_cold(self, site: _Site) -> bool:
        return not site.weight * self.weights[site.caller] or wants_small_code(site.caller.op)

    def _small(self, site: _Site) -> int:
        """The growth that needs no better reason than that a call is saved."""
        if self._is_cold(site):
            return 0
        is_hinted = INLINE_HINT in site.callee.op.attributes or wants_fast_code(site.callee.op)
        limit = self.options.threshold * (5 if is_hinted else 3) // 4
        if kept(_has_loop, site.callee.op):  # Beside a loop, a call costs little.
            limit //= 2
        return int(limit * min(site.weight * sqrt(self.weights[site.caller]), 1))

    def _largest(self, site: _Site) -> int:
        """The growth that a call may have if the budget allows."""
        if self._is_cold(site):
            return 0
        constants = sum(constant_of(each) is not None for each in operands_of(site.call))
        limit = self.options.threshold * (2 + min(constants, 2)) // 2
        return limit * (_IN_LOOP_FACTOR if site.weight > 1 else 1)

    def _worth(self, site: _Site, growth: int) -> float:
        return self.weights[site.caller] * site.weight / max(growth, 1)

    def _inline_into_itself(self, node: Node) -> None:
        body, facts = self._body(node), FUNCTION[type(node.op)]
        if body is None or body.stack or wants_small_code(node.op):
            return
        if facts is None or not facts.allows_tail_recursion(node.op):
            return
        if body.whole.callees.count(node.name) < 2 and not self.is_generous:
            return  # A chain of calls is seldom long, where a tree of them is.
        original, room = None, self.options.recursion
        while True:
            sites = self._sites(node, ops_in(node.op.regions[0]))
            calls = [site.call for site in sites if site.callee is node]
            # The frame counts, since it is what a copy saves.
            growth = len(calls) * (body.whole.size + _FRAME)
            if not calls or growth > min(room, self.hot_budget):
                break
            room, self.hot_budget = room - growth, self.hot_budget - growth
            self.call_counts.update([*body.whole.callees] * len(calls))
            original = original or node.op.clone()
            _inline_all(node.op, dict.fromkeys(calls, _Choice(original)))
            _share_values(node.op)
        del self.bodies[node]


def _has_loop(function: Operation) -> bool:
    return cfg_of(function.regions[0]).has_cycle


def _is_demanded(node: Node) -> bool:
    facts = FUNCTION[type(node.op)]
    return facts is not None and facts.must_inline(node.op)


def _loses_restrictions(site: _Site) -> bool:
    """In a caller's loop `restrict` says nothing, and the callee's own loops may depend on it."""
    callee, facts = site.callee, FUNCTION[type(site.callee.op)]
    if site.weight <= 1 or facts is None or not kept(_has_loop, callee.op):
        return False
    return any(facts.is_restricted(callee.op, each.index) for each in callee.parameters)


def _fits_frame(body: Body, caller: Operation, room: int) -> bool:
    """Its slots keep the protection that they had."""
    if not body.stack:
        return True
    callee = body.function
    if STACK_GUARD_SIZE in callee.attributes and STACK_GUARD_SIZE not in caller.attributes:
        return False
    if stack_protector_of(callee) > stack_protector_of(caller):
        return False
    return body.is_demanded or body.stack <= room


def _inline_all(function: Operation, chosen: dict[Operation, _Choice]) -> None:
    region = function.regions[0]
    callees = {call: each.callee for call, each in chosen.items()}
    constants = {call: each.constants for call, each in chosen.items() if each.constants}
    # Last calls first, so that splitting a block moves each op once.
    position = {id(op): index for index, op in enumerate(ops_in(region))}
    calls = sorted(callees, key=lambda call: -position[id(call)])
    apply_once([InlineCall(callees, constants)], calls)
    simplify_cfg(region)
    replace_aggregates(region)
    simplify(region)
    if simplify_cfg(region):
        simplify(region)
        simplify_cfg(region)


def _share_values(function: Operation) -> None:
    reuse_values(function.regions[0])
    remove_dead_code(function.regions[0])
