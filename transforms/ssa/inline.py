"""Inlining, callees first, so that each is measured and copied in its simplified form.

`inline_budget` chooses the calls, and `inline_call` replaces each.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region

from ...analysis.call_graph import CallGraph, Node
from ...analysis.code_size import size_of_op
from ...analysis.heat import block_weights, size_of_function
from ...analysis.kept import keeping_analyses
from ...dialects.interfaces import (
    CALL,
    FUNCTION,
    STACK_GUARD_SIZE,
    stack_protector_of,
    wants_small_code,
)
from ...ir import ops_whose_class
from ...rewriting import PatternPass, apply_once
from .arguments import CallDirectly
from .dce import remove_dead_code
from .edit.edges import pruned_cfg
from .function_pass import is_plain_cfg
from .globals import EraseDeadSymbols
from .gvn import reuse_values
from .inline_budget import Budget, Site, is_demanded
from .inline_call import InlineCall, can_inline
from .inline_callees import simplify_callee
from .inline_cost import Body
from .sccp import Constants
from .simplify import simplify
from .simplify_cfg import simplify_cfg
from .sroa import replace_aggregates

_MOST_STACK = 1 << 16
"""The bytes by which inlined slots may enlarge a frame; by far less if it recurs."""
_MOST_RECURSIVE_STACK = 64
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


class _Choice(NamedTuple):
    callee: Operation
    constants: Constants | None = None


class _Inliner:
    def __init__(self, options: InlinePass, ctx: Context, graph: CallGraph) -> None:
        self.ctx = ctx
        self.options = options
        self.graph = graph
        self.budget = Budget(graph, options.threshold, options.growth)
        self.bodies: dict[Node, Body | None] = {}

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
        copies = self.budget.call_counts[node.name] - 1
        if not node.is_final_function or not copies or len(node.op.regions[0].blocks) == 1:
            return False
        size = size_of_function(node.op)
        is_wanted = is_demanded(node) or size <= self.options.threshold
        return is_wanted and copies * size >= _WORTH_SIMPLIFYING

    def _body(self, node: Node) -> Body | None:
        if node not in self.bodies:
            self.bodies[node] = Body.of(node.op)
        return self.bodies[node]

    def _sites(self, node: Node, calls: Iterable[Operation]) -> list[Site]:
        """Those that could be inlined, heaviest first."""
        sites: list[Site] = []
        pruned_cfg(node.op.regions[0])
        weights = block_weights(node.op)
        for op in calls:
            call = CALL[type(op)]
            callee = None if call is None else self.graph.nodes.get(call.callee(op) or "")
            if callee is not None and op.parent is not None and can_inline(op, callee):
                sites.append(Site(op, node, callee, weights[op.parent]))
        return sorted(sites, key=lambda site: -site.weight)

    def _inline_into(self, node: Node) -> None:
        """A further round is for the calls through pointers whose targets have become known."""
        calls = [call for call, _ in node.calls]
        stack = _MOST_RECURSIVE_STACK if node.is_recursive else _MOST_STACK
        for round_ in range(_MOST_ROUNDS):
            if not calls:
                return
            size, chosen = size_of_function(node.op), dict[Operation, _Choice]()
            for site in self._sites(node, calls):
                body = None if site.callee is node else self._body(site.callee)
                if body is None or body.calls_itself or not _fits_frame(body, node.op, stack):
                    continue
                if (cost := self.budget.accept(site, body, size)) is not None:
                    size += cost.size - size_of_op(site.call)
                    stack -= body.stack
                    chosen[site.call] = _Choice(body.function, cost.constants)
            if chosen:
                _inline_all(node.op, chosen)
                if self.budget.call_counts[node.name] and not self.budget.is_last(node):
                    _share_values(node.op)
            elif round_:
                return
            calls = self._reveal_calls(node, set(calls))

    def _reveal_calls(self, node: Node, seen: set[Operation]) -> list[Operation]:
        """The calls that were indirect until now, and those that came in and must be inlined."""
        region = node.op.regions[0]
        before = _calls_in(region)
        calls, old = before, set(before)
        if apply_once([CallDirectly(self.graph)], before):
            calls = _calls_in(region)
        found: list[Operation] = []
        for op in calls:
            call = CALL[type(op)]
            callee = self.graph.nodes.get((call and call.callee(op)) or "")
            if callee is not None and op not in seen and (op not in old or is_demanded(callee)):
                found.append(op)
        return found

    def _inline_into_itself(self, node: Node) -> None:
        body, facts = self._body(node), FUNCTION[type(node.op)]
        if body is None or body.stack or wants_small_code(node.op):
            return
        if facts is None or not facts.allows_tail_recursion(node.op):
            return
        if body.whole.callees.count(node.name) < 2 and not self.budget.is_generous:
            return  # A chain of calls is seldom long, where a tree of them is.
        original, room = None, self.options.recursion
        while True:
            sites = self._sites(node, _calls_in(node.op.regions[0]))
            calls = [site.call for site in sites if site.callee is node]
            growth = self.budget.accept_recursion(body, len(calls), room) if calls else None
            if growth is None:
                break
            room -= growth
            original = original or node.op.clone()
            _inline_all(node.op, dict.fromkeys(calls, _Choice(original)))
            _share_values(node.op)
        del self.bodies[node]


def _calls_in(region: Region) -> list[Operation]:
    return ops_whose_class(region, CALL.__getitem__)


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
    calls = [call for call in reversed(_calls_in(region)) if call in chosen]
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
