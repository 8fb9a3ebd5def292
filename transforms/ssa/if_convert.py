"""Short conditional code to selects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge, edges_from, only_edge_into
from ...analysis.conditions import comparison_of
from ...analysis.frequency import WEIGHTS
from ...analysis.loops import LoopForest, loops_of
from ...dialects.interfaces import (
    ACCESS,
    BRANCH,
    Conditional,
    Load,
    Operator,
    branch_condition,
    constant_of,
    defining_operator,
    drop_promises,
    effects_of,
    is_jump,
    operator_of,
    read_sizes,
    vocabulary_of,
)
from ...ir import operands_of, ops_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import builder_before
from .edit.edges import erase_blocks, merge_into_predecessor, pruned_cfg, set_terminator
from .edit.ops import hoist_before
from .function_pass import FunctionPass

_SLOW = frozenset(map(Operator, ("sdiv", "udiv", "srem", "urem", "fdiv")))
_ON_BITS = frozenset((Operator.AND, Operator.XOR, Operator.LSHR))
_BIASED = 100
_DEEPEST_CONDITION = 4


@dataclass(eq=False, repr=False)
class SelectBetweenArms(Pattern):
    """Replaces a branch whose arms meet at once with both arms, and a select of each result."""

    budget: int
    unpredictable_budget: int = 0
    loops: LoopForest | None = None

    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Conditional)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block = op.parent
        assert block is not None
        then, otherwise = map(_arm, edges_from(block))
        if (join := then.last.target) is not otherwise.last.target:
            return
        pairs = list(zip(then.last.arguments, otherwise.last.arguments, strict=True))
        differing = [first for first, second in pairs if first is not second]
        moved = then.ops + otherwise.ops
        cost = sum(operator_of(each) is not Operator.TRUNC for each in moved) + len(differing)
        if (cost and cost > self._budget_for(op)) or not all(map(_is_cheap, moved)):
            return
        if not all(vocabulary_of(op).can_select(value.type) for value in differing):
            return
        for each in moved:
            drop_promises(each)
            hoist_before(each, op)
        condition, *_ = operands_of(op)
        builder = builder_before(op, rewriter)
        values: list[SSAValue] = [
            first if first is second else builder.compute(Operator.SELECT, condition, first, second)
            for first, second in pairs
        ]
        set_terminator(block, builder.vocabulary.jump(join, values))
        erase_blocks(arm.block for arm in (then, otherwise) if arm.block is not None)
        # A short join may complete an arm of an enclosing `if`.
        longest = max(self.budget, self.unpredictable_budget)
        is_short = join is not block and len(ops_of(join)) <= longest
        if is_short and (edge := only_edge_into(join)) is not None:
            merge_into_predecessor(edge)

    def _budget_for(self, branch: Operation) -> int:
        weights = branch.get_attr_or_prop(WEIGHTS)
        if weights is not None and max(counts := read_sizes(weights)) > _BIASED * min(counts):
            return 0
        is_in_loop = self.loops is not None and self.loops.loop_of(branch.parent) is not None
        if is_in_loop and _depends_on_data(branch_condition(branch)):
            return max(self.budget, self.unpredictable_budget)
        return self.budget


@dataclass(frozen=True)
class IfConversionPass(FunctionPass):
    """Run both arms of a short `if`, and select the result.

    The arms must be safe to run anyway, and with the selects hold at most `budget` ops; or
    `unpredictable_budget`, if the branch is in a loop and depends on the data. One that has
    weights which say that it nearly always goes one way stays.
    """

    name = "ssa-if-convert"
    moves_code = True
    patterns = (SelectBetweenArms,)

    budget: int = 3
    unpredictable_budget: int = 0

    def run(self, function: Operation) -> None:
        cfg = pruned_cfg(function.regions[0])
        loops = loops_of(cfg) if self.unpredictable_budget > self.budget else None
        branches = (terminator_of(block) for block in cfg.postorder if block.parent is not None)
        apply_once([SelectBetweenArms(self.budget, self.unpredictable_budget, loops)], branches)


def _depends_on_data(condition: SSAValue) -> bool:
    """Whether it orders what is loaded, or tests single bits. A test for one loaded value is
    taken for that of a flag, a tag or a terminator, which a CPU learns."""
    test = comparison_of(condition)
    if test is not None and test.operator in (Operator.EQ, Operator.NE):
        if constant_of(test.right) is not None:
            return defining_operator(test.left) in _ON_BITS
    level = [condition]
    for _ in range(_DEEPEST_CONDITION):
        ops = [value.op for value in level if type(value) is OpResult]
        if any(isinstance(ACCESS[type(op)], Load) or operator_of(op) in _ON_BITS for op in ops):
            return True
        level = [each for op in ops if operator_of(op) for each in operands_of(op)]
    return False


class _Arm(NamedTuple):
    block: Block | None
    ops: list[Operation]
    last: Edge
    """The edge into the join."""


def _arm(edge: Edge) -> _Arm:
    block = edge.target
    jump = terminator_of(block)
    if block.has_one_use() and is_jump(jump) and not block.args:
        return _Arm(block, ops_of(block)[:-1], Edge(jump, 0))
    return _Arm(None, [], edge)


def _is_cheap(op: Operation) -> bool:
    effects = effects_of(op)
    return effects.speculatable and effects.repeatable and operator_of(op) not in _SLOW
