"""`llvm.expect`, `!prof` and calls of `cold` functions, as weights on the branches that they mean.

Weights last through optimisation, where an op around the condition would be in every rule's way.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...analysis.cfg import CFG, Edge, edges_into, only_edge_into, successors
from ...analysis.conditions import evaluate_chain, unary_chain
from ...analysis.frequency import WEIGHTS
from ...dialects.interfaces import BRANCH, CALL, dense_sizes, integer_of, is_jump
from ...ir import ops_of, successors_of, terminator_of

_ODDS = 2000
LIKELY = _ODDS / (_ODDS + 1)
_WHOLE = 1 << 20
_LARGEST_COUNT = (1 << 31) - 1


class Expectation(NamedTuple):
    number: int
    probability: float


class Hints:
    """Those of one function. It is told of them as they are read, and applies them at the end."""

    def __init__(self) -> None:
        self.expected: dict[SSAValue, Expectation] = {}
        self.counts: dict[Block, Sequence[int]] = {}
        """For the edges of a block's terminator."""

    def apply(self, function: llvm.FuncOp, cold_functions: frozenset[str]) -> None:
        """A later kind of hint overrides an earlier one."""
        if cold_functions:
            _avoid_cold_calls(function, cold_functions)
        for value, expectation in self.expected.items():
            _avoid_contradictions(value, expectation)
        for block in function.body.blocks if self.expected else ():
            self._follow_expectation(terminator_of(block))
        for block, counts in self.counts.items():
            if len(counts) == len(successors(block)) > 1:
                scale = max(counts) // _LARGEST_COUNT + 1
                _weigh(terminator_of(block), [count // scale for count in counts])

    def _follow_expectation(self, op: Operation) -> None:
        branch = BRANCH[type(op)]
        if branch is None or (condition := branch.condition(op)) is None:
            return
        chain = unary_chain(condition)
        for length, value in enumerate(chain):
            if (expectation := self.expected.get(value)) is not None:
                if (number := evaluate_chain(chain[:length], expectation.number)) is not None:
                    _set_chance(Edge(op, branch.taken(op, number)), expectation.probability)
                return


def _weigh(op: Operation, weights: Sequence[int]) -> None:
    op.attributes[WEIGHTS] = dense_sizes(tuple(weights))


def _set_chance(edge: Edge, probability: float) -> None:
    if others := len(successors_of(edge.terminator)) - 1:
        weights = [max(round(_WHOLE * (1 - probability) / others), 1)] * (others + 1)
        weights[edge.position] = max(round(_WHOLE * probability), 1)
        _weigh(edge.terminator, weights)


def _avoid_contradictions(value: SSAValue, expectation: Expectation) -> None:
    """If `a && b` is expected to hold, so is `a`."""
    *chain, origin = unary_chain(value)
    if type(origin) is not BlockArgument or expectation.probability < 1 / 2:
        return
    for edge in edges_into(origin.block):
        passed = integer_of(edge.arguments[origin.index])
        if passed is not None and evaluate_chain(chain, passed) not in (None, expectation.number):
            deciding = only_edge_into(edge.source) if is_jump(edge.terminator) else edge
            if deciding is not None:
                _set_chance(deciding, 1 - expectation.probability)


def _avoid_cold_calls(function: llvm.FuncOp, names: frozenset[str]) -> None:
    cold = {block for block in function.body.blocks if _calls_any(block, names)}
    for block in CFG(function.body).postorder if cold else ():
        targets = successors(block)
        are_rare = [each in cold or type(each.last_op) is llvm.UnreachableOp for each in targets]
        if cold.isdisjoint(targets):
            continue
        if all(are_rare):
            cold.add(block)
        elif CALL[type(block.last_op)] is None:
            _weigh(terminator_of(block), [1 if is_rare else _ODDS for is_rare in are_rare])


def _calls_any(block: Block, names: frozenset[str]) -> bool:
    return any((call := CALL[type(op)]) and call.callee(op) in names for op in ops_of(block))
