"""Short conditional code to selects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import Edge, edges_from, only_edge_into
from ...dialects.interfaces import (
    BRANCH,
    Conditional,
    Operator,
    drop_promises,
    effects_of,
    is_jump,
    operator_of,
    vocabulary_of,
)
from ...ir import operands_of, ops_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import builder_before
from .edit.edges import erase_blocks, merge_into_predecessor, pruned_cfg, set_terminator
from .edit.ops import hoist_before
from .function_pass import FunctionPass

_SLOW = frozenset(map(Operator, ("sdiv", "udiv", "srem", "urem", "fdiv")))


@dataclass(eq=False, repr=False)
class SelectBetweenArms(Pattern):
    """Replaces a branch whose arms meet at once with both arms, and a select of each result."""

    budget: int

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
        if len(moved) + len(differing) > self.budget or not all(map(_is_cheap, moved)):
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
        is_short = join is not block and len(ops_of(join)) <= self.budget
        if is_short and (edge := only_edge_into(join)) is not None:
            merge_into_predecessor(edge)


@dataclass(frozen=True)
class IfConversionPass(FunctionPass):
    """Run both arms of a short `if`, and select the result.

    The arms must be safe to run anyway, and with the selects hold at most `budget` ops.
    """

    name = "ssa-if-convert"
    moves_code = True
    patterns = (SelectBetweenArms,)

    budget: int = 3

    def run(self, function: Operation) -> None:
        blocks = pruned_cfg(function.regions[0]).postorder
        branches = (terminator_of(block) for block in blocks if block.parent is not None)
        apply_once([SelectBetweenArms(self.budget)], branches)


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
