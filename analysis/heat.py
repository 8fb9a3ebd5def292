"""Which code is worth making larger so that it runs faster.

A block's *weight* guesses how often it runs for each entry to its function, and a function's
weight how often it is entered. Their product ranks the calls and loops of a whole module, which
then spends its room for growth from the top of that list.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from math import inf
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Operation

from ..dialects.interfaces import CALL, FUNCTION, wants_fast_code, wants_small_code
from ..ir import ops_of, terminator_of
from .call_graph import CallGraph, Node
from .cfg import CFG, successors
from .code_size import size_of_blocks
from .frequency import Frequencies
from .kept import cfg_of, kept
from .loops import AS_IS, Loop, loops_of

HOT_LOOPS = "ssa.hot_loops"
"""An integer attribute on a function: how many of its `small_loops` are hot. Without it, all of its
loops are."""

_ITERATIONS = 16
_DEEPEST = 5
_SPREAD = 8
"""How far a weight may be from what its depth of loops suggests. Guesses at branches multiply, so
a loop behind ten checks for errors would otherwise count for nothing."""
_UNLIKELY = 1 / 250
_HEAVIEST = 1e9
_SMALL_LOOP = 120


class Temperature(IntEnum):
    COLD = 0
    """It should not grow at all."""
    WARM = 1
    """It may grow a little, for a large gain."""
    HOT = 2


class Heat:
    """A snapshot of one function's loops."""

    def __init__(self, function: Operation, cfg: CFG) -> None:
        self._function = function
        self.cfg = cfg

    def of_loop(self, loop: Loop) -> Temperature:
        """A loop around a hot one is hot too."""
        if wants_small_code(self._function):
            return Temperature.COLD
        if HOT_LOOPS not in self._function.attributes or loop.header in self._hot_headers:
            return Temperature.HOT
        return Temperature.WARM if self._weights[loop.header] else Temperature.COLD

    @cached_property
    def _weights(self) -> dict[Block, float]:
        return block_weights(self._function)

    @cached_property
    def _hot_headers(self) -> set[Block]:
        count = self._function.attributes[HOT_LOOPS]
        assert isinstance(count, IntegerAttr)
        headers: set[Block] = set()
        for each in small_loops(self._function)[: count.value.data] if count.value.data else ():
            loop: Loop | None = each.loop
            while loop is not None and loop.header not in headers:
                headers.add(loop.header)
                loop = loop.parent
        return headers


class SmallLoop(NamedTuple):
    loop: Loop
    weight: float
    size: int


def small_loops(function: Operation) -> list[SmallLoop]:
    """The innermost loops that copies could speed up, heaviest first. None is cold or calls."""
    found: list[SmallLoop] = []
    for loop in loops_of(cfg_of(function.regions[0])):
        if loop.children or any(AS_IS in terminator_of(each).attributes for each in loop.blocks):
            continue
        weights = block_weights(function)
        if any(CALL[type(op)] for block in loop.blocks if weights[block] for op in ops_of(block)):
            continue
        if weights[loop.header] and (size := size_of_blocks(loop.blocks)) <= _SMALL_LOOP:
            found.append(SmallLoop(loop, weights[loop.header], size))
    return sorted(found, key=lambda each: (-each.weight, each.size))


def block_weights(function: Operation) -> dict[Block, float]:
    """For each reachable block. One that only unlikely edges lead to is cold, and weighs 0."""
    return kept(_block_weights, function)


def _block_weights(function: Operation) -> dict[Block, float]:
    cfg = cfg_of(function.regions[0])
    frequencies = Frequencies(cfg)
    weights = dict.fromkeys(cfg.blocks, 0.0)
    for block in _likely_blocks(frequencies):
        loop = frequencies.forest.loop_of(block)
        usual = _ITERATIONS ** min(loop.depth, _DEEPEST) if loop else 1
        weights[block] = min(max(frequencies.blocks[block], usual / _SPREAD), usual * _SPREAD / 2)
    return weights


def _likely_blocks(frequencies: Frequencies) -> list[Block]:
    forest, counts = frequencies.forest, frequencies.blocks
    entries = {loop: sum(map(frequencies.of_edge, loop.entry_edges)) for loop in forest}
    found = [forest.cfg.entry]
    seen = set(found)
    for block in found:
        targets, loop = successors(block), forest.loop_of(block)
        for target, share in zip(targets, frequencies.probabilities[block], strict=True):
            if loop is not None and target not in loop:  # However long it runs, it is left once.
                is_likely = share * counts[block] >= _UNLIKELY * min(entries[loop], counts[block])
            else:
                is_likely = share * len(targets) >= _UNLIKELY
            if is_likely and target not in seen:
                seen.add(target)
                found.append(target)
    return found


def function_weights(graph: CallGraph) -> dict[Node, float]:
    """How often each function with a body runs, if each that outsiders can call is called once.

    One with a loop is never taken for cold: the path to `exit` may be the program's real work.
    """
    weights = dict.fromkeys((node for each in graph.components for node in each), 0.0)
    for component in reversed(graph.components):
        entered = sum(weights[node] + node.has_unknown_callers for node in component)
        for node in component:
            cfg = cfg_of(node.op.regions[0])
            weight = entered * (_ITERATIONS if node.is_recursive else 1)
            if cfg.has_cycle or node.is_recursive or wants_fast_code(node.op):
                weight = max(weight, 1 / _SPREAD)
            weights[node] = weight = min(weight, _HEAVIEST)
            for call, callee in node.calls:
                if callee is not None and callee in weights and callee not in component:
                    weights[callee] += weight * weight_of_op(call, node.op)
    return weights


def weight_of_op(op: Operation, function: Operation) -> float:
    """An op in a region of another counts as if it ran once."""
    return 1.0 if op.parent is None else block_weights(function).get(op.parent, 1.0)


def size_of_function(function: Operation) -> int:
    return kept(_size_of_function, function)


def _size_of_function(function: Operation) -> int:
    return size_of_blocks(function.regions[0].blocks)


def stands_alone(graph: CallGraph) -> bool:
    """Whether the module may have a generous fixed allowance for growth. That of each file of a
    larger program must be small, since they add up."""
    for node in graph.nodes.values():
        facts = FUNCTION[type(node.op)]
        if facts is not None and facts.is_entry_point(node.op):
            return True
    facts_of = ((FUNCTION[type(node.op)], node.op) for node in graph.nodes.values())
    return not any(facts and facts.is_compiled_separately(op) for facts, op in facts_of)


class Bid(NamedTuple):
    """A wish to grow."""

    worth: float
    growth: int


def highest_refused(bids: Iterable[Bid], budget: int) -> float:
    """The budget suffices for all bids that are worth more than this."""
    for bid in sorted(bids, reverse=True):
        budget -= bid.growth
        if budget < 0:
            return bid.worth
    return -inf
