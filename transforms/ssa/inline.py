"""Inlining, callees first, so that each is measured and copied in its simplified form.

The module may grow by a share of its size, half of which is kept for calls in loops, so the work
stays in step with the input. A body with a single caller only moves, and has a budget of its own.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.aliasing import slot_size
from ...analysis.call_graph import CallGraph, Node
from ...analysis.cfg import ops_in
from ...analysis.frequency import block_frequencies
from ...dialects.interfaces import (
    CALL,
    FUNCTION,
    SLOT,
    STACK_GUARD_SIZE,
    constant_of,
    is_jump,
    stack_protector_of,
)
from ...ir import operands_of
from ...rewriting import PatternPass, apply_once
from .dce import remove_dead_code
from .edit.edges import pruned_cfg
from .function_pass import is_plain_cfg
from .globals import EraseDeadSymbols
from .gvn import reuse_values
from .inline_call import InlineCall, can_inline
from .simplify import simplify
from .simplify_cfg import simplify_cfg
from .sroa import replace_aggregates

_CALL_COST = 8
"""What a call costs besides its arguments, in ops. A body no larger than a call always goes in."""
_IN_LOOP_FACTOR = 4
_LARGEST_MOVED = 5000
_LARGEST_CALLER = 20000
_MOST_STACK = 1 << 16
"""The bytes by which inlined slots may enlarge a frame; by far less if it recurs."""
_MOST_RECURSIVE_STACK = 64
_FREE_GROWTH = 1500
_MOST_MOVES = 3
"""How often an op may move up a chain of single callers, on average."""
_TINY = 12
"""The growth that a call in a loop is allowed even when the budget is spent."""
_RARE = 0.1


@dataclass(frozen=True)
class InlinePass(PatternPass):
    """Replace calls with their callees' bodies, and simplify the callers.

    A callee goes in if it has at most `threshold` ops, or four times that for a call in a loop, or
    if this is its only call. A function goes into itself while that adds at most
    `recursion` ops. The module grows by at most `growth` percent, plus a fixed allowance.
    """

    name = "ssa-inline"
    patterns = (InlineCall, EraseDeadSymbols)

    threshold: int = 50
    recursion: int = 100
    growth: int = 50

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        if any(
            callee and callee.is_final_function
            for n in graph.nodes.values()
            for _, callee in n.calls
        ):
            _Inliner(self, graph).run()
            apply_once([EraseDeadSymbols()], [op])


class _Body(NamedTuple):
    size: int
    stack: int
    callees: list[str]
    is_demanded: bool


def _measure(function: Operation) -> _Body | None:
    """None for a body that only works in a frame of its own."""
    facts = FUNCTION[type(function)]
    if facts is None or not facts.can_inline(function) or not is_plain_cfg(function):
        return None
    if facts.is_variadic(function):
        return None
    size, stack = 0, sum(size for size, _ in facts.copied_parameters(function).values())
    callees: list[str] = []
    for op in ops_in(function.regions[0]):
        if SLOT[type(op)] is not None:
            if (slot := slot_size(op)) is None or op.parent is not function.regions[0].first_block:
                return None
            stack += slot
        elif (call := CALL[type(op)]) is not None:
            size += _CALL_COST // 2 + len(operands_of(op))
            callees.append(call.callee(op) or "")
        elif operands_of(op) and not is_jump(op):
            size += 1
    return _Body(size, stack, callees, facts.must_inline(function))


class _Inliner:
    def __init__(self, options: InlinePass, graph: CallGraph) -> None:
        self.options = options
        self.graph = graph
        self.bodies: dict[Node, _Body | None] = {}
        self.call_counts = Counter({node.name: len(node.callers) for node in graph.nodes.values()})
        total = sum(len(node.ops) for node in graph.nodes.values())
        self.budget = _FREE_GROWTH + total * options.growth // 100
        self.reserve = self.budget // 2
        """What calls outside loops must leave of the budget."""
        self.movable = _FREE_GROWTH + total * _MOST_MOVES

    def run(self) -> None:
        for component in self.graph.components:
            for node in component:
                if is_plain_cfg(node.op):
                    self._inline_into(node, set(component))
            for node in component:
                self.bodies[node] = _measure(node.op)
            if len(component) == 1:
                self._inline_into_itself(component[0])

    def _calls_in(self, node: Node) -> list[tuple[Operation, Node, float]]:
        """With their callees and how often they run for each entry, most often first."""
        if not node.calls:
            return []
        frequencies = block_frequencies(pruned_cfg(node.op.regions[0]))
        calls: list[tuple[Operation, Node, float]] = []
        for op in ops_in(node.op.regions[0]):
            call = CALL[type(op)]
            callee = None if call is None else self.graph.nodes.get(call.callee(op) or "")
            if callee is not None and op.parent is not None and can_inline(op, callee):
                calls.append((op, callee, frequencies[op.parent]))
        return sorted(calls, key=lambda each: -each[2])

    def _inline_into(self, node: Node, component: set[Node]) -> None:
        size = len(node.ops)
        is_guarded = STACK_GUARD_SIZE in node.op.attributes
        stack = _MOST_RECURSIVE_STACK if node.is_recursive else _MOST_STACK
        chosen: dict[Operation, Operation] = {}
        for op, callee, frequency in self._calls_in(node):
            body = None if callee in component else self.bodies.get(callee)
            if body is None or body.stack > stack or callee.is_recursive:
                continue
            if body.stack and STACK_GUARD_SIZE in callee.op.attributes and not is_guarded:
                continue
            if body.stack and stack_protector_of(callee.op) > stack_protector_of(node.op):
                continue
            is_last = self.call_counts[callee.name] == 1 and not callee.has_unknown_callers
            growth = body.size - _CALL_COST - len(operands_of(op))
            if growth > 0 and size + growth > _LARGEST_CALLER:
                continue
            if is_last and body.size <= min(_LARGEST_MOVED, self.movable):
                self.movable -= body.size
            elif growth > self._allowance(op, body, frequency):
                continue
            else:
                self.budget -= max(growth, 0)
                self.call_counts.update(body.callees)
            self.call_counts[callee.name] -= 1
            size, stack = size + growth, stack - body.stack
            chosen[op] = callee.op
        if chosen:
            _inline_all(node.op, chosen)

    def _allowance(self, call: Operation, body: _Body, frequency: float) -> int:
        """By how many ops the caller may grow for this call."""
        if body.is_demanded:
            return max(min(_LARGEST_MOVED, self.budget), _TINY)
        constants = sum(constant_of(each) is not None for each in operands_of(call))
        limit = self.options.threshold * (2 + min(constants, 2)) // 2
        if frequency > 1:
            return max(min(limit * _IN_LOOP_FACTOR, self.budget), min(limit, _TINY))
        return max(min(limit // (4 if frequency < _RARE else 1), self.budget - self.reserve), 0)

    def _inline_into_itself(self, node: Node) -> None:
        body, facts = self.bodies[node], FUNCTION[type(node.op)]
        if not node.is_recursive or body is None or body.stack:
            return
        if facts is None or not facts.allows_tail_recursion(node.op):
            return
        original, room = node.op.clone(), self.options.recursion
        while calls := [op for op, callee, _ in self._calls_in(node) if callee is node]:
            if (growth := len(calls) * body.size) > min(room, self.budget):
                break
            room, self.budget = room - growth, self.budget - growth
            self.call_counts.update(body.callees * len(calls))
            _inline_all(node.op, dict.fromkeys(calls, original))
        self.bodies[node] = _measure(node.op)


def _inline_all(function: Operation, callees: dict[Operation, Operation]) -> None:
    region = function.regions[0]
    # Last calls first, so that splitting a block moves each op once.
    position = {id(op): index for index, op in enumerate(ops_in(region))}
    apply_once([InlineCall(callees)], sorted(callees, key=lambda call: -position[id(call)]))
    simplify_cfg(region)
    replace_aggregates(region)
    simplify(region)
    if simplify_cfg(region):
        simplify(region)
        simplify_cfg(region)
    reuse_values(region)
    remove_dead_code(region)
