"""The range and the known bits of each integer in a function, at each place.

Each value is a node of a graph, and so is each narrowing of a value by a branch. One sweep that
assumes nothing of loop-carried values bounds every node. The nodes that depend on such values are
then solved again from below; a bound that grows around a loop jumps straight to the first sweep's.
"""

from __future__ import annotations

from collections.abc import Mapping
from heapq import heappop, heappush

from xdsl.ir import Block, Operation, Region, SSAValue

from ..dialects.interfaces import (
    BRANCH,
    integer_of,
    no_signed_wrap,
    operands_if,
    operator_of,
    width_of,
)
from ..dialects.interfaces import Operator as Op
from ..ir import operands_of, ops_of, successors_of
from .bits import KnownBits
from .cfg import Edge
from .conditions import Comparison, comparison_of, deciding_edge, values_on
from .dominators import DominatorTree
from .facts import Facts, combined, narrowed, result_of
from .folding import ARITY, INTEGER_COMPARISONS, SWAPPED, exact_log2, unsigned
from .ranges import Range

_MOST_WIDENINGS = 4
_MOST_CONDITIONS = 64
"""How many narrowings of one value a query looks through."""


class _Node:
    """Without an operator it is the join of its inputs, or fixed if it has none."""

    __slots__ = (
        "carried",
        "exact",
        "facts",
        "inputs",
        "narrows",
        "operator",
        "order",
        "users",
        "width",
    )

    def __init__(self, order: int, width: int, operator: Op | None, inputs: list[_Node]) -> None:
        self.order = order
        self.width = width
        self.operator = operator
        self.inputs = inputs
        self.narrows = self.exact = self.carried = False
        self.facts: Facts | None = Facts.unknown(width)
        """None while no run is known to get here."""
        self.users: list[_Node] = []

    def evaluate(self) -> Facts | None:
        known = [facts for node in self.inputs if (facts := node.facts) is not None]
        if self.operator is None:
            result = known.pop() if known else None
            for facts in known:
                result = facts.join(result or facts)
            return result
        if len(known) < len(self.inputs) and self.operator is not Op.SELECT:
            return None
        if self.narrows:
            return narrowed(self.operator, *known)
        if len(known) < len(self.inputs):
            condition, first, second = (node.facts for node in self.inputs)
            return condition and (first or second)
        return result_of(self.operator, self.width, self.exact, *known)


class IntegerFacts:
    """A snapshot. `given` has what is known of parameters, and of opaque results."""

    def __init__(
        self, graph: DominatorTree | Region, given: Mapping[SSAValue, Facts] | None = None
    ) -> None:
        self.tree = graph if isinstance(graph, DominatorTree) else DominatorTree(graph)
        self._given = given or {}
        self._nodes: list[_Node] = []
        self._defined: dict[SSAValue, _Node] = {}
        self._current: dict[SSAValue, _Node] = {}
        self._narrowings: dict[SSAValue, list[tuple[int, _Node]]] = {}
        self._computed: dict[Operation, _Node] = {}
        self._build()
        self._solve()

    def of(self, value: SSAValue, block: Block | None = None) -> Facts:
        """What holds of an integer everywhere, or with the branches that lead to `block`."""
        node = self._defined.get(value)
        if block is not None and (place := self.tree.cfg.number.get(block)) is not None:
            for scope, narrowing in self._narrowings.get(value, [])[: -_MOST_CONDITIONS - 1 : -1]:
                if self.tree.encloses(scope, place):
                    node = narrowing
                    break
        if node is not None and node.facts is not None:
            return node.facts
        width = width_of(value.type)
        assert width is not None
        number = integer_of(value)
        return Facts.unknown(width) if number is None else Facts.of(number, width)

    def range(self, value: SSAValue, block: Block | None = None) -> Range:
        return self.of(value, block).range

    def operands(self, op: Operation) -> list[Facts] | None:
        """What holds of an integer operator's operands where it stands, if it is reached."""
        node = self._computed.get(op)
        known = [] if node is None else [each.facts for each in node.inputs if each.facts]
        return known if node is not None and len(known) == len(node.inputs) else None

    def _new(self, width: int, operator: Op | None, inputs: list[_Node]) -> _Node:
        node = _Node(len(self._nodes), width, operator, inputs)
        self._nodes.append(node)
        return node

    def _node(self, value: SSAValue, width: int) -> _Node:
        if (node := self._current.get(value)) is None:
            node = self._current[value] = self._defined[value] = self._new(width, None, [])
            number = integer_of(value)
            node.facts = (
                self._given.get(value, node.facts) if number is None else Facts.of(number, width)
            )
        return node

    def _build(self) -> None:
        current, tree = self._current, self.tree
        scopes: list[list[tuple[SSAValue, _Node]]] = []
        incoming: list[tuple[SSAValue, _Node]] = []
        for block, entering in tree.walk():
            if not entering:
                current.update(reversed(scopes.pop()))
                continue
            edge = deciding_edge(block, tree)
            scopes.append([] if edge is None else self._assume(edge))
            for value, _ in scopes[-1]:
                scope = (tree.cfg.number[block], current[value])
                self._narrowings.setdefault(value, []).append(scope)
            for argument in block.args if block is not tree.cfg.entry else ():
                if (width := width_of(argument.type)) is not None:
                    current[argument] = self._defined[argument] = self._new(width, None, [])
            *body, last = ops_of(block)
            for op in body:
                if operands_of(op) and (operator := operator_of(op)) is not None:
                    self._add_operator(op, operator)
            incoming += self._passed_by(last)
        for argument, source in incoming:
            node = self._defined[argument]
            node.inputs.append(source)
            node.carried |= source.order >= node.order

    def _add_operator(self, op: Operation, operator: Op) -> None:
        (result,) = op.results
        operands = [*operands_of(op)][: ARITY[operator]]
        widths = [width for each in operands if (width := width_of(each.type)) is not None]
        if (width := width_of(result.type)) is None or len(widths) < len(operands):
            return
        inputs = list(map(self._node, operands, widths))
        if operator is Op.SELECT:
            inputs[1:] = [self._chosen(operands, arm, width) for arm in (1, 2)]
        node = self._new(width, operator, inputs)
        node.exact = no_signed_wrap(op)
        self._current[result] = self._defined[result] = self._computed[op] = node

    def _chosen(self, operands: list[SSAValue], arm: int, width: int) -> _Node:
        """An arm of a select, given that it is the one chosen."""
        saved = self._assume_comparison(operands[0], arm == 1)
        node = self._node(operands[arm], width)
        self._current.update(reversed(saved))
        return node

    def _passed_by(self, op: Operation) -> list[tuple[SSAValue, _Node]]:
        passed: list[tuple[SSAValue, _Node]] = []
        if not any(target.args for target in successors_of(op)):
            return passed
        branch = BRANCH[type(op)]
        assert branch is not None
        for index, arguments in enumerate(branch.all_arguments(op)):
            saved = self._assume(Edge(op, index)) if arguments else []
            for parameter, value in zip(successors_of(op)[index].args, arguments, strict=True):
                if (width := width_of(value.type)) is not None:
                    passed.append((parameter, self._node(value, width)))
            self._current.update(reversed(saved))
        return passed

    def _assume(self, edge: Edge) -> list[tuple[SSAValue, _Node]]:
        """Narrow what the edge tells of. Returns the nodes to put back afterwards."""
        saved: list[tuple[SSAValue, _Node]] = []
        for value, number in values_on(edge):
            if (width := width_of(value.type)) == 1:
                saved += self._assume_comparison(value, bool(number))
            elif width is not None:
                saved.append(self._restrict(value, Facts.of(number, width)))
        return saved

    def _assume_comparison(self, condition: SSAValue, holds: bool) -> list[tuple[SSAValue, _Node]]:
        if (comparison := comparison_of(condition, holds)) is None:
            return []
        operator, left, right = comparison
        if operator not in INTEGER_COMPARISONS or (width := width_of(left.type)) is None:
            return []
        sides = (
            (left, operator, self._node(right, width)),
            (right, SWAPPED[operator], self._node(left, width)),
        )
        saved = [self._narrow(*side) for side in sides if integer_of(side[0]) is None]
        if (tested := _tested_bits(comparison, width)) is not None:
            saved.append(self._restrict(*tested))
        return saved

    def _restrict(self, value: SSAValue, facts: Facts) -> tuple[SSAValue, _Node]:
        bound = self._new(facts.range.width, None, [])
        bound.facts = facts
        return self._narrow(value, Op.EQ, bound)

    def _narrow(self, value: SSAValue, comparison: Op, other: _Node) -> tuple[SSAValue, _Node]:
        before = self._node(value, other.width)
        node = self._current[value] = self._new(other.width, comparison, [before, other])
        node.narrows = True
        return value, before

    def _solve(self) -> None:
        dependent: list[_Node] = []
        marked = [False] * len(self._nodes)
        for node in self._nodes:
            if node.inputs and not node.carried:
                node.facts = node.evaluate()
            if node.carried or any(marked[each.order] for each in node.inputs):
                marked[node.order] = True
                dependent.append(node)
        limits = {node.order: node.evaluate() if node.carried else node.facts for node in dependent}
        for node in dependent:
            node.facts = None
            for each in node.inputs:
                each.users.append(node)
        changes = [0] * len(self._nodes)
        queue = [node.order for node in dependent]
        while queue:
            node = self._nodes[order := heappop(queue)]
            marked[order] = False
            old, new, limit = node.facts, node.evaluate(), limits[order]
            if new is None or limit is None or new == old:
                continue
            if node.carried and old is not None:
                changes[order] += 1
                new = limit if changes[order] > _MOST_WIDENINGS else _widened(old, new, limit)
                if new == old:
                    continue
            node.facts = new
            for user in node.users:
                if not marked[user.order]:
                    marked[user.order] = True
                    heappush(queue, user.order)


def _tested_bits(comparison: Comparison, width: int) -> tuple[SSAValue, Facts] | None:
    """What comparing `x & mask`, or `x % 2^k`, with a constant tells of `x`."""
    operator, left, right = comparison
    if operator not in (Op.EQ, Op.NE) or (number := integer_of(right)) is None:
        return None
    remainder = operands_if(left, Op.SREM)
    operands = remainder or operands_if(left, Op.AND)
    if operands is None or (mask := integer_of(operands[1])) is None:
        return None
    if remainder and exact_log2(mask) is None:
        return None
    mask, bounds = unsigned(mask - bool(remainder), width), Range.full(width)
    if operator is Op.NE:
        if number or exact_log2(mask) is None:
            return None
        number = mask
    elif remainder and number:
        bounds = bounds._replace(low=number) if number > 0 else bounds._replace(high=number)
    return operands[0], Facts(bounds, KnownBits(width, ~number & mask, number & mask))


def _widened(old: Facts, new: Facts, limit: Facts) -> Facts:
    """Both, with each bound that moved at its limit, and only the low bits that are still known."""
    width = old.range.width
    low = old.range.low if new.range.low >= old.range.low else limit.range.low
    high = old.range.high if new.range.high <= old.range.high else limit.range.high
    _, zeros, ones = old.bits.join(new.bits)
    known = zeros | ones
    trailing = known & ~(known + 1)
    kept = KnownBits(width, zeros & trailing | limit.bits.zeros, ones & trailing | limit.bits.ones)
    return combined(Range(width, low, high), kept) or limit
