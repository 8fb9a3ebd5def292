"""Jump threading."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...analysis.cfg import Edge, edges_into, only_edge_into
from ...analysis.conditions import IMPLIED, Comparison, comparison_of, values_on
from ...analysis.folding import ARITY, INTEGER_COMPARISONS, NEGATED, SWAPPED, Number, fold
from ...analysis.loops import loops_of
from ...analysis.ranges import Range, decide, refine
from ...dialects.interfaces import (
    CALL,
    SLOT,
    Operator,
    branch_of,
    constant_of,
    integer_of,
    operator_of,
    wants_small_code,
    width_of,
)
from ...ir import operands_of, ops_of, parameters_of, successors_of, terminator_of
from ...rewriting import Rewriter
from ...rewriting.planned import PlannedRewrite
from .edit.cloning import Copy, clone_blocks
from .edit.edges import pruned_cfg, redirect, replace_with_jump
from .edit.repair import repair_ssa
from .function_pass import FunctionPass
from .simplify_cfg import simplify_cfg

_MOST_ROUNDS = 3
_SMALL_SIZE = 4
_MOST_EDGES_BACK = 4
"""How many branches on the way to an edge are asked what they know."""


@dataclass(eq=False, repr=False)
class ThreadEdges(PlannedRewrite):
    """Gives the edges that decide a branch a copy of its block, which ends in a jump.

    It does so for a whole function at once, since mending SSA form costs a dominator tree.
    """

    region: Region
    ways: dict[Block, dict[int, list[Edge]]]
    """For blocks in reverse postorder: the edges that pick each successor."""

    @property
    def root(self) -> Operation:
        assert self.region.parent is not None
        return self.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        copies: list[Copy] = []
        # Later blocks first: a copy of an earlier one then inherits its redirected edges.
        for block, ways in reversed(self.ways.items()):
            for position, edges in ways.items():
                copies.append(copy := clone_blocks([block], edges[0].source))
                replace_with_jump(Edge(terminator_of(copy.blocks[block]), position))
                for edge in edges:
                    redirect(edge, copy.blocks[block])
        repair_ssa(self.region, copies)


@dataclass(frozen=True)
class ThreadJumpsPass(FunctionPass):
    """Let an edge skip a branch whose outcome it decides, through a copy of the branch's block.

    A block of more than `size` ops is not copied, and neither is a loop's header.
    """

    name = "ssa-thread-jumps"
    moves_code = True
    patterns = (ThreadEdges,)

    size: int = 8

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        size = min(self.size, _SMALL_SIZE) if wants_small_code(function) else self.size
        for _ in range(_MOST_ROUNDS):
            loops = loops_of(pruned_cfg(region))
            ways = {
                block: found
                for block in loops.cfg.blocks
                if _can_copy(block, size) and not loops.is_header(block) and (found := _ways(block))
            }
            if not ways or not ThreadEdges(region, ways).apply():
                return
            simplify_cfg(region)


def _can_copy(block: Block, size: int) -> bool:
    op = terminator_of(block)
    if len(successors_of(op)) < 2 or not block.has_more_than_one_use():
        return False
    ops = ops_of(block)
    if len(ops) > size or any(CALL[type(each)] or SLOT[type(each)] for each in ops):
        return False
    return branch_of(op).condition(op) is not None


def _ways(block: Block) -> dict[int, list[Edge]]:
    """The edges into `block` that decide its branch, by the successor that they pick."""
    op = terminator_of(block)
    branch = branch_of(op)
    condition = branch.condition(op)
    assert condition is not None
    ways: dict[int, list[Edge]] = {}
    feeding = _feeding(condition, block)
    if _is_opaque(condition, feeding):
        return ways
    for edge in edges_into(block):
        if edge.can_split and (number := _Path(edge).evaluate(condition, feeding)) is not None:
            ways.setdefault(branch.taken(op, int(number)), []).append(edge)
    return ways


def _feeding(condition: SSAValue, block: Block) -> list[OpResult]:
    """The results in `block` from which it is computed, in order."""
    wanted, found = {condition}, list[OpResult]()
    for op in reversed(ops_of(block)):
        for result in filter(wanted.__contains__, op.results):
            found.append(result)
            wanted.update(operands_of(op))
    return found[::-1]


def _is_opaque(condition: SSAValue, feeding: list[OpResult]) -> bool:
    """It depends on what the block loads, say. No branch on the way in can have tested that, since
    the block would then be a loop's header."""
    opaque: set[SSAValue] = set()
    for result in feeding:
        if (operator := operator_of(result.op)) is None:
            if constant_of(result) is None:
                opaque.add(result)
        elif not opaque.isdisjoint([*operands_of(result.op)][: ARITY[operator]]):
            opaque.add(result)
    return condition in opaque


class _Path:
    """What is known in a block that was entered by one edge."""

    def __init__(self, edge: Edge) -> None:
        self.passed: dict[SSAValue, SSAValue] = dict(
            zip(parameters_of(edge.target), edge.arguments, strict=True)
        )
        self.numbers: dict[SSAValue, Number] = {}
        self.comparisons: list[Comparison] = []
        earlier: Edge | None = edge
        for _ in range(_MOST_EDGES_BACK):
            if earlier is None:
                break
            for value, number in values_on(earlier):
                self.numbers[value] = number
                if width_of(value.type) == 1 and (known := comparison_of(value, bool(number))):
                    self.comparisons.append(known)
            earlier = only_edge_into(earlier.source)

    def evaluate(self, condition: SSAValue, feeding: list[OpResult]) -> Number | None:
        """Goes through the block in order, so that each op is folded once."""
        for result in feeding:
            if (number := self._fold(result)) is not None:
                self.numbers[result] = number
        return self.numbers.get(condition) if feeding else self._known(condition)

    def _fold(self, result: OpResult) -> Number | None:
        if (number := self._known(result)) is not None:
            return number
        if (operator := operator_of(result.op)) is None:
            return None
        operands = [*operands_of(result.op)][: ARITY[operator]]
        numbers = [self._known(each) for each in operands]
        if not operands or None in numbers:
            return None
        return fold(operator, numbers, operands[0].type, result.type)  # pyright: ignore[reportArgumentType]

    def _known(self, value: SSAValue) -> Number | None:
        value = self.passed.get(value, value)
        if (number := self.numbers.get(value, constant_of(value))) is not None:
            return number
        if type(value) is not OpResult or (operator := operator_of(value.op)) is None:
            return None
        if operator not in SWAPPED or not self.comparisons:
            return None
        left, right, *_ = operands_of(value.op)
        answer = self._compare(operator, self.passed.get(left, left), self.passed.get(right, right))
        return None if answer is None else -answer

    def _compare(self, asked: Operator, left: SSAValue, right: SSAValue) -> bool | None:
        for known, first, second in self.comparisons:
            if (second, first) == (left, right):
                known, first, second = SWAPPED[known], second, first
            if first is not left:
                continue
            holding = (known, *IMPLIED.get(known, ()))
            if second is right and (asked in holding or NEGATED[asked] in holding):
                return asked in holding
            bound, other, width = integer_of(second), integer_of(right), width_of(left.type)
            if bound is None or other is None or not width or known not in INTEGER_COMPARISONS:
                continue
            bounds = refine(known, Range.full(width), Range.of(bound, width))
            if bounds and (answer := decide(asked, bounds, Range.of(other, width))) is not None:
                return answer
        return None
