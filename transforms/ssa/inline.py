"""Inlining, callees first, so that each is measured and copied in its simplified form.

The module may grow by a share of its size, half of which is kept for calls in loops, so the work
stays in step with the input. A body with a single caller only moves, and has a budget of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass

from ...analysis.aliasing import slot_size
from ...analysis.call_graph import CallGraph, Node
from ...analysis.cfg import CFG, Edge, ops_in
from ...analysis.frequency import block_frequencies
from ...analysis.pointers import matches_parameters
from ...dialects.interfaces import (
    CALL,
    EXIT,
    FUNCTION,
    SLOT,
    SUBSCRIPTS_IN_RANGE,
    SYMBOL_ADDRESS,
    Exit,
    constant_of,
    is_jump,
    vocabulary_of,
)
from ...ir import operands_of, ops_of, successors_of, terminator_of
from .dce import remove_dead_code
from .edit.builder import Builder
from .edit.cloning import clone_blocks
from .edit.edges import new_block, pruned_cfg, set_terminator, split_block
from .edit.ops import append, erase, move_before, replace_uses, set_operand
from .function_pass import is_plain_cfg
from .globals import remove_dead_symbols
from .gvn import ValueNumbering
from .simplify import simplify
from .simplify_cfg import simplify_cfg
from .sroa import replace_aggregates

_CALL_COST = 8
"""What a call costs besides its arguments, in ops. A body no larger than a call always goes in."""
_IN_LOOP_FACTOR = 4
_LARGEST_MOVED = 5000
_LARGEST_CALLER = 20000
_MOST_STACK = 1 << 16
"""The bytes by which inlined slots may enlarge a frame; a recursive one, by far less."""
_MOST_RECURSIVE_STACK = 64
_FREE_GROWTH = 1500
_MOST_MOVES = 3
"""How often an op may move up a chain of single callers, on average."""
_TINY = 12
"""The growth that a call in a loop is allowed even when the budget is spent."""
_RARE = 0.1


@dataclass(frozen=True)
class InlinePass(ModulePass):
    """Replace calls with their callees' bodies, and simplify the callers.

    A callee goes in if it has at most `threshold` ops, or four times that for a call in a loop, or
    if this is its only call. A function goes into itself while that adds at most
    `recursion` ops. The module grows
    by at most `growth` percent, plus a fixed allowance.
    """

    name = "ssa-inline"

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
            remove_dead_symbols(CallGraph(op))


@dataclass(frozen=True)
class _Body:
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
        stack = _MOST_RECURSIVE_STACK if node.is_recursive else _MOST_STACK
        chosen: list[tuple[Operation, Node]] = []
        for op, callee, frequency in self._calls_in(node):
            body = None if callee in component else self.bodies.get(callee)
            if body is None or body.stack > stack or callee.is_recursive:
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
            chosen.append((op, callee))
        if chosen:
            _inline_all(node.op, [(op, callee.op) for op, callee in chosen])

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
            _inline_all(node.op, [(op, original) for op in calls])
        self.bodies[node] = _measure(node.op)


def can_inline(call: Operation, callee: Node) -> bool:
    """The call allows it, and agrees with the callee on the types that go in and come out."""
    described = CALL[type(call)]
    if described is None or not described.can_inline(call) or not matches_parameters(call, callee):
        return False
    function = call.parent_op()
    if function is None or vocabulary_of(function) is not vocabulary_of(callee.op):
        return False
    ends = (terminator_of(block) for block in callee.op.regions[0].blocks)
    returned = next((op for op in ends if EXIT[type(op)] is Exit.RETURN), None)
    return returned is None or list(returned.operand_types) == list(call.result_types)


def _inline_all(function: Operation, calls: Sequence[tuple[Operation, Operation]]) -> None:
    region = function.regions[0]
    # Last calls first, so that splitting a block moves each op once.
    position = {id(op): index for index, op in enumerate(ops_in(region))}
    builder = Builder(region)
    for call, callee in sorted(calls, key=lambda each: -position[id(each[0])]):
        inline_call(call, callee, builder)
    simplify_cfg(region)
    replace_aggregates(region)
    simplify(region)
    if simplify_cfg(region):
        simplify(region)
        simplify_cfg(region)
    ValueNumbering(region).run()
    remove_dead_code(region)


def inline_call(call: Operation, callee: Operation, builder: Builder) -> list[Block]:
    """Replace `call` with a copy of the body, and return the copy. `builder` is the caller's."""
    block, described, jump = call.parent, CALL[type(call)], builder.vocabulary.jump
    assert block is not None and described is not None
    if call.next_op is not None:
        rest = split_block(call.next_op)
        results = [rest.insert_arg(result.type, result.index) for result in call.results]
    else:
        rest = new_block(block, call.result_types)
        results = rest.args
        append(jump(successors_of(call)[0], Edge(call, 0).arguments), rest)
    body = CFG(callee.regions[0])
    _keep_common_promises(body, callee, block.parent_op())
    blocks = list(clone_blocks(body.blocks, block).blocks.values())
    for each in blocks:
        if EXIT[type(last := terminator_of(each))] is Exit.RETURN:
            set_terminator(each, jump(rest, operands_of(last)))
    described.inlined(call, callee, blocks)
    for op in ops_of(blocks[0]):
        if SLOT[type(op)] is not None:
            for index, operand in enumerate(operands_of(op)):
                set_operand(op, index, builder.constant(constant_of(operand) or 0, operand.type))
            move_before(op, builder.after_pool())
        elif SYMBOL_ADDRESS[type(op)] is not None:
            op.detach()
            builder.at_entry(op)
    for result, value in zip(call.results, results, strict=True):
        replace_uses(result, value)
    enter = jump(blocks[0], _passed(call, described.arguments(call), callee, builder))
    enter.location = call.location
    erase(call)
    append(enter, block)
    return blocks


def _keep_common_promises(body: CFG, callee: Operation, caller: Operation | None) -> None:
    """The caller can promise only what holds for the body that it takes in."""
    if caller is not None and SUBSCRIPTS_IN_RANGE not in callee.attributes:
        caller.attributes.pop(SUBSCRIPTS_IN_RANGE, None)
    inner, outer = FUNCTION[type(callee)], FUNCTION[type(caller)]
    has_loop = any(target <= node for node, each in enumerate(body.succs) for target in each)
    if has_loop and inner and outer and caller and not inner.must_progress(callee):
        outer.forget_progress(caller)


def _passed(
    call: Operation, arguments: Sequence[SSAValue], callee: Operation, builder: Builder
) -> list[SSAValue]:
    """The arguments, with a fresh copy for each that the call would have copied."""
    passed, facts, vocabulary = list(arguments), FUNCTION[type(callee)], builder.vocabulary
    assert facts is not None
    for index, (size, alignment) in facts.copied_parameters(callee).items():
        buffer = vocabulary.buffer(size, alignment, builder.constant(1, i32))
        passed[index] = builder.before(builder.after_pool()).value(buffer)
        builder.before(call).insert(vocabulary.copy(passed[index], arguments[index], size))
    return passed
