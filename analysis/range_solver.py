"""The solver of ranges and known bits. It knows a graph of nodes, and no IR.

One sweep that assumes nothing of what is carried round a cycle bounds every node. The nodes that
depend on a cycle are then solved again from below. A bound that grows round a cycle jumps to the
first sweep's, or to a threshold short of that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from heapq import heappop, heappush

from ..dialects.interfaces import Operator as Op
from .bits import KnownBits
from .facts import Facts, combined, narrowed, result_of
from .ranges import Range

_MOST_WIDENINGS = 4
"""Of one node, besides one for each threshold."""


class Node:
    """What is known of one value at some place. This class is for facts that are given."""

    __slots__ = ("facts", "inputs", "is_carried", "is_queued", "order", "users")

    def __init__(self, facts: Facts | None, inputs: Sequence[Node] = ()) -> None:
        self.facts = facts
        """None while no run is known to get here."""
        self.inputs = inputs
        self.order = -1
        self.is_carried = self.is_queued = False
        self.users: list[Node] = []

    def evaluate(self) -> Facts | None:
        return self.facts


class Join(Node):
    """Any of its inputs, or without them anything. Only this kind of node may read a later one."""

    __slots__ = ("width",)

    def __init__(self, width: int) -> None:
        super().__init__(Facts.unknown(width), [])
        self.width = width

    def add_input(self, node: Node) -> None:
        assert isinstance(self.inputs, list)
        self.inputs.append(node)
        self.is_carried |= node.order >= self.order

    def evaluate(self) -> Facts | None:
        result = None if self.inputs else self.facts
        for node in self.inputs:
            if node.facts is not None:
                result = node.facts if result is None else result.join(node.facts)
        return result


class _Computed(Node):
    __slots__ = ("function",)
    function: Callable[..., Facts | None]

    def evaluate(self) -> Facts | None:
        known: list[Facts] = []
        for node in self.inputs:
            if node.facts is None:
                return None
            known.append(node.facts)
        return self.function(*known)


class _Select(Node):
    """An arm that no run computes is not chosen."""

    __slots__ = ()

    def evaluate(self) -> Facts | None:
        condition, first, second = (node.facts for node in self.inputs)
        if condition and first and second:
            return result_of(Op.SELECT, first.range.width, False, condition, first, second)
        return condition and (first or second)


class RangeSolver:
    """Make nodes, and call `solve`. More may follow, which build on those that are solved."""

    def __init__(self, exact_rounds: int = 0, thresholds: Sequence[int] = ()) -> None:
        """Both trade time for tighter ranges round cycles.

        A bound may grow `exact_rounds` times before it jumps, and then stops at each threshold.
        """
        self._exact_rounds = exact_rounds
        self._thresholds = thresholds
        self._nodes: list[Node] = []
        self._solved_count = 0

    def join(self, width: int) -> Join:
        node = Join(width)
        self._add(node)
        return node

    def computed(self, function: Callable[..., Facts | None], inputs: Sequence[Node]) -> Node:
        """`function` of the facts of `inputs`."""
        node = _Computed(None, inputs)
        node.function = function
        return self._add(node)

    def select(self, condition: Node, first: Node, second: Node) -> Node:
        return self._add(_Select(None, (condition, first, second)))

    def narrowed(self, node: Node, comparison: Op, other: Node) -> Node:
        """`node` where a branch has shown that it stands in `comparison` to `other`."""
        return self.computed(partial(narrowed, comparison), (node, other))

    def _add(self, node: Node) -> Node:
        node.order = len(self._nodes)
        self._nodes.append(node)
        return node

    def solve_again(self) -> None:
        """From the start, once the facts of given nodes have been changed."""
        for node in self._nodes:
            node.users.clear()
            if isinstance(node, Join):
                node.facts = Facts.unknown(node.width)
        self._solved_count = 0
        self.solve()

    def solve(self) -> None:
        nodes = self._nodes[self._solved_count :]
        self._solved_count = len(self._nodes)
        dependent: list[Node] = []
        for node in nodes:
            if node.is_carried:
                node.is_queued = True
            else:
                node.facts = node.evaluate()
                for each in node.inputs:
                    node.is_queued |= each.is_queued
            if node.is_queued:
                dependent.append(node)
        if dependent:
            self._solve_from_below(dependent)

    def _solve_from_below(self, nodes: list[Node]) -> None:
        by_order = {node.order: node for node in nodes}
        limits = {node.order: node.evaluate() if node.is_carried else node.facts for node in nodes}
        for node in nodes:
            node.facts = None
            for each in node.inputs:
                if each.is_queued:
                    each.users.append(node)
        rounds = dict.fromkeys(by_order, 0)
        queue = list(by_order)
        while queue:
            node = by_order[order := heappop(queue)]
            node.is_queued = False
            old, new, limit = node.facts, node.evaluate(), limits[order]
            if new is None or limit is None or new == old:
                continue
            if node.is_carried and old is not None:
                rounds[order] += 1
                new = self._grown(old, new, limit, rounds[order])
                if new == old:
                    continue
            node.facts = new
            for user in node.users:
                if not user.is_queued:
                    user.is_queued = True
                    heappush(queue, user.order)

    def _grown(self, old: Facts, new: Facts, limit: Facts, round_: int) -> Facts:
        if round_ <= self._exact_rounds:
            return old.join(new)
        if round_ <= self._exact_rounds + len(self._thresholds) + _MOST_WIDENINGS:
            return self._widened(old, new, limit)
        return limit

    def _widened(self, old: Facts, new: Facts, limit: Facts) -> Facts:
        """Both, with each bound that moved at its next stop, and the low bits still known."""
        width, low, high = old.range
        if new.range.low < low:
            stops = (each for each in self._thresholds if limit.range.low < each <= new.range.low)
            low = max(stops, default=limit.range.low)
        if new.range.high > high:
            stops = (each for each in self._thresholds if new.range.high <= each < limit.range.high)
            high = min(stops, default=limit.range.high)
        _, zeros, ones = old.bits.join(new.bits)
        known = zeros | ones
        trailing = known & ~(known + 1)
        zeros, ones = zeros & trailing | limit.bits.zeros, ones & trailing | limit.bits.ones
        return combined(Range(width, low, high), KnownBits(width, zeros, ones)) or limit
