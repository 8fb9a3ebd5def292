"""What is known once a branch has gone one way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Block, OpResult, SSAValue

from ..dialects.interfaces import BRANCH, Conditional, Switch, integer_of, operator_of
from ..dialects.interfaces import Operator as Op
from ..ir import operands_of, successors_of, terminator_of
from .cfg import Edge, only_edge_into
from .dominators import DominatorTree
from .folding import NEGATED, fold

_MOST_PARTS = 8
_LONGEST_CHAIN = 8
_AND, _OR, _XOR = Op.AND, Op.OR, Op.XOR

IMPLIED = {
    Op.EQ: (Op.SLE, Op.SGE, Op.ULE, Op.UGE),
    Op.SLT: (Op.SLE, Op.NE),
    Op.SGT: (Op.SGE, Op.NE),
    Op.ULT: (Op.ULE, Op.NE),
    Op.UGT: (Op.UGE, Op.NE),
}
"""The other comparisons of the same operands that hold when one does."""


class Comparison(NamedTuple):
    operator: Op
    left: SSAValue
    right: SSAValue


def comparison_of(condition: SSAValue, holds: bool = True) -> Comparison | None:
    """The comparison that is true when `condition` has the value `holds`."""
    if type(condition) is not OpResult or (operator := operator_of(condition.op)) is None:
        return None
    if operator not in NEGATED:
        return None
    left, right, *_ = operands_of(condition.op)
    return Comparison(operator if holds else NEGATED[operator], left, right)


def unary_chain(value: SSAValue) -> list[SSAValue]:
    """`value` and so on, each computed from the next one and constants."""
    chain = [value]
    while len(chain) < _LONGEST_CHAIN and type(value) is OpResult and operator_of(value.op):
        operands = [*operands_of(value.op)]
        if not operands or None in map(integer_of, operands[1:]):
            break
        chain.append(value := operands[0])
    return chain


def evaluate_chain(chain: Sequence[SSAValue], number: int) -> int | None:
    """The first value of a part of such a chain, if the one after its last is `number`."""
    for value in reversed(chain):
        assert type(value) is OpResult
        operator, (first, *rest) = operator_of(value.op), operands_of(value.op)
        numbers = [number, *(integer_of(each) or 0 for each in rest)]
        folded = operator and fold(operator, numbers, first.type, value.type)
        if not isinstance(folded, int):
            return None
        number = folded
    return number


def values_on(edge: Edge) -> list[tuple[SSAValue, int]]:
    """Integers whose values are known along an edge: its condition, and that one's parts."""
    op, position = edge
    branch = BRANCH[type(op)]
    if isinstance(branch, Switch) and position:
        return [(branch.condition(op), branch.cases(op)[position - 1])]
    if not isinstance(branch, Conditional):
        return []
    known = [(branch.condition(op), 0 if position else -1)]
    for value, truth in known:
        if type(value) is OpResult and len(known) < _MOST_PARTS:
            operator = operator_of(value.op)
            if operator is (_AND if truth else _OR):
                known += [(part, truth) for part in operands_of(value.op)]
            elif operator is _XOR and integer_of(value.op.operands[1]) == -1:
                known.append((value.op.operands[0], ~truth))
    return known


def deciding_edge(block: Block, tree: DominatorTree) -> Edge | None:
    """The edge that every path to `block` has taken last, but for the back edges of its loop."""
    if (edge := only_edge_into(block)) is not None:
        return edge
    cfg = tree.cfg
    node = cfg.number_by_id[id(block)]
    first, *others = cfg.preds[node] or [node]  # In rising order, so a forward one comes first.
    if first >= node:
        return None
    for pred in others:
        if not tree.encloses(node, pred):
            return None
    branch = terminator_of(cfg.blocks[first])
    return Edge(branch, successors_of(branch).index(block))
