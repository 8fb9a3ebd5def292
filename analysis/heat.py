"""Which code is worth making larger so that it runs faster.

A block's *weight* guesses how often it runs for each entry to its function, and a function's
weight how often it is entered. Their product ranks the calls and loops of a whole module, which
then spends its room for growth from the top of that list.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from math import inf
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Block, Operation

from ..dialects.interfaces import CALL, FUNCTION, wants_fast_code, wants_small_code
from ..ir import ops_of, terminator_of
from .call_graph import CallGraph, Node
from .cfg import CFG
from .code_size import size_of_blocks
from .frequency import Frequencies
from .kept import cfg_of, kept
from .lazy import lazy
from .loops import AS_IS, Loop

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
        self._hot_headers: set[Block] | None = None

    def of_loop(self, loop: Loop) -> Temperature:
        if self.is_hot(loop):
            return Temperature.HOT
        is_cold = wants_small_code(self._function) or not _weights_of(self._function).is_likely(
            loop.header
        )
        return Temperature.COLD if is_cold else Temperature.WARM

    def is_hot(self, loop: Loop) -> bool:
        """A loop around a hot one is hot too."""
        if wants_small_code(self._function):
            return False
        if (count := self._function.attributes.get(HOT_LOOPS)) is None:
            return True
        assert isinstance(count, IntegerAttr)
        if self._hot_headers is None:
            self._hot_headers = _hot_headers(self._function, count.value.data)
        return loop.header in self._hot_headers


def _hot_headers(function: Operation, count: int) -> set[Block]:
    loops = [*small_loops(function)] if count else []
    if len(loops) > count:
        loops = [each.loop for each in heaviest_small_loops(function)[:count]]
    headers: set[Block] = set()
    for loop in loops:
        while loop is not None and loop.header not in headers:
            headers.add(loop.header)
            loop = loop.parent
    return headers


class SmallLoop(NamedTuple):
    loop: Loop
    weight: float
    size: int


def small_loops(function: Operation) -> dict[Loop, int]:
    """The innermost loops that copies could speed up, with their sizes. None is cold or calls."""
    return kept(_small_loops, function)


def _small_loops(function: Operation) -> dict[Loop, int]:
    sizes: dict[Loop, int] = {}
    weights = _weights_of(function)
    for loop in weights.frequencies.forest:
        if loop.children or any(AS_IS in terminator_of(each).attributes for each in loop.blocks):
            continue
        if any(map(weights.is_likely, filter(_has_call, loop.blocks))):
            continue
        if (size := size_of_blocks(loop.blocks)) <= _SMALL_LOOP and weights.is_likely(loop.header):
            sizes[loop] = size
    return sizes


def _has_call(block: Block) -> bool:
    return any(map(CALL.__getitem__, map(type, ops_of(block))))


def heaviest_small_loops(function: Operation) -> list[SmallLoop]:
    """Each of `small_loops`, heaviest first."""
    weights, sizes = _weights_of(function), small_loops(function)
    found = [SmallLoop(loop, weights.of(loop.node), size) for loop, size in sizes.items()]
    return sorted(found, key=lambda each: (-each.weight, each.size))


class _Weights:
    """Of a function's blocks, by their numbers. Few questions need the frequencies to be solved."""

    def __init__(self, function: Operation) -> None:
        self.cfg = cfg_of(function.regions[0])
        self.frequencies = Frequencies(self.cfg)
        self._entries: dict[Loop, float] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Weights) and self.frequencies.shares == other.frequencies.shares

    def of(self, node: int) -> float:
        if node not in self._likely:
            return 0.0
        loop = self.frequencies.forest.innermost[node]
        usual = _ITERATIONS ** min(loop.depth, _DEEPEST) if loop else 1
        return min(max(self.frequencies.counts[node], usual / _SPREAD), usual * _SPREAD / 2)

    def is_likely(self, block: Block) -> bool:
        return self.cfg.number_by_id[id(block)] in self._likely

    @lazy
    def _likely(self) -> set[int]:
        succs, shares = self.cfg.succs, self.frequencies.shares
        likely, pending = {0}, [0]
        for node in pending:
            for target, share in zip(succs[node], shares[node]):  # noqa: B905
                if target not in likely and (
                    share >= _UNLIKELY or self._is_likely_anyway(node, target, share)
                ):
                    likely.add(target)
                    pending.append(target)
        return likely

    def _is_likely_anyway(self, node: int, target: int, share: float) -> bool:
        """For an edge with a small share."""
        frequencies = self.frequencies
        loop = frequencies.forest.innermost[node]
        if loop is None or loop.encloses(frequencies.forest.innermost[target]):
            return share * len(self.cfg.succs[node]) >= _UNLIKELY
        if loop not in self._entries:
            self._entries[loop] = frequencies.entries(loop)
        count = frequencies.counts[node]  # However long a loop runs, it is left once.
        return share * count >= _UNLIKELY * min(self._entries[loop], count)


def _weights_of(function: Operation) -> _Weights:
    return kept(_Weights, function)


def block_weights(function: Operation) -> dict[Block, float]:
    """For each reachable block. One that only unlikely edges lead to is cold, and weighs 0."""
    return kept(_block_weights, function)


def _block_weights(function: Operation) -> dict[Block, float]:
    weights = _weights_of(function)
    return {block: weights.of(node) for node, block in enumerate(weights.cfg.blocks)}


def function_weights(graph: CallGraph, wanted: Iterable[Node] | None = None) -> dict[Node, float]:
    """How often each function with a body runs, if each that outsiders can call is called once.

    One with a loop is never taken for cold: the path to `exit` may be the program's real work.
    With `wanted`, it covers only those functions and what leads to them.
    """
    components = graph.components
    if wanted is not None:
        needed = _with_callers(wanted)
        components = [each for each in components if each[0] in needed]
    weights = dict.fromkeys((node for each in components for node in each), 0.0)
    for component in reversed(components):
        entered = sum(weights[node] + node.has_unknown_callers for node in component)
        for node in component:
            weight = entered * (_ITERATIONS if node.is_recursive else 1)
            if weight < 1 / _SPREAD and _may_run_long(node):
                weight = 1 / _SPREAD
            weights[node] = weight = min(weight, _HEAVIEST)
            for call, callee in node.calls:
                if callee is not None and callee in weights and callee not in component:
                    weights[callee] += weight * weight_of_op(call, node.op)
    return weights


def _with_callers(functions: Iterable[Node]) -> set[Node]:
    found, pending = set[Node](), [*functions]
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += (caller for _, caller in node.callers)
    return found


def _may_run_long(node: Node) -> bool:
    return node.is_recursive or wants_fast_code(node.op) or cfg_of(node.op.regions[0]).has_cycle


def weight_of_op(op: Operation, function: Operation) -> float:
    """An op in a region of another counts as if it ran once."""
    if op.parent is function.regions[0].first_block:
        return 1.0
    weights = _weights_of(function)
    node = weights.cfg.number_by_id.get(id(op.parent))
    return 1.0 if node is None else weights.of(node)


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
