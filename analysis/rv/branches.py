"""What the branches that lead to a place say of a value, found from that value's uses."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects.interfaces import Operator as Op
from ...ir import successors_of
from ..cfg import Edge, only_edge_into
from ..dominators import DominatorTree
from ..folding import NEGATED, SWAPPED
from .code import Code, Source
from .semantics import CONDITIONS

_MOST_CONDITIONS = 32


class Condition(NamedTuple):
    """Along `edge`, a value stands in `comparison` to `other`."""

    edge: Edge
    comparison: Op
    other: Source


class Branches:
    """The edges must stay as they are, and `forget` must hear of each op whose operands change."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._conditions: dict[SSAValue, list[Condition]] = {}
        self._trees: dict[Region, DominatorTree] = {}

    def holding(self, value: SSAValue, block: Block | None, edge: Edge | None) -> list[Condition]:
        """The conditions on `value` in a block, or along one edge out of it."""
        if (conditions := self._conditions.get(value)) is None:
            conditions = list(islice(self._tests_of(value), _MOST_CONDITIONS))
            self._conditions[value] = conditions
        return conditions and [
            each for each in conditions if each.edge == edge or self._dominates(each.edge, block)
        ]

    def forget(self, op: Operation) -> None:
        if successors_of(op):
            for operand in op.operands:
                self._conditions.pop(operand, None)

    def tree(self, region: Region) -> DominatorTree:
        if region not in self._trees:
            self._trees[region] = DominatorTree(region)
        return self._trees[region]

    def _tests_of(self, value: SSAValue) -> Iterator[Condition]:
        for use in value.uses:
            if use.index > 1 or len(successors_of(use.operation)) != 2:
                continue
            branch = self._code.decode(use.operation)
            if branch is None or branch.name not in CONDITIONS:
                continue
            if (side := branch.position_of(use)) is None:
                continue
            test, other = CONDITIONS[branch.name], branch.sources[1 - side]
            if side:
                test = SWAPPED[test]
            yield Condition(Edge(branch.op, 0), test, other)
            yield Condition(Edge(branch.op, 1), NEGATED[test], other)

    def _dominates(self, edge: Edge, block: Block | None) -> bool:
        target = edge.target
        if block is None or block.parent is not target.parent or target.parent is None:
            return False
        if only_edge_into(target) is None or target.prev_block is None:
            return False
        tree = self.tree(target.parent)
        reachable = tree.cfg.number
        return block in reachable and target in reachable and tree.dominates(target, block)
