"""Short conditional code to selects."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import Edge, edges_from, only_edge_into
from ...dialects.interfaces import (
    Operator,
    drop_promises,
    effects_of,
    is_conditional,
    is_jump,
    operator_of,
)
from ...ir import ops_of, terminator_of
from .edit.builder import Builder
from .edit.edges import erase_blocks, merge_into_predecessor, pruned_cfg, set_terminator
from .edit.ops import move_before
from .function_pass import FunctionPass

_SLOW = frozenset(map(Operator, ("sdiv", "udiv", "srem", "urem", "fdiv")))


@dataclass(frozen=True)
class IfConversionPass(FunctionPass):
    """Run both arms of a short `if`, and select the result.

    The arms must be safe to run anyway, and with the selects hold at most `budget` ops.
    """

    name = "ssa-if-convert"

    budget: int = 3

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        builder = Builder(region)
        for block in pruned_cfg(region).postorder:
            if block.parent is not None and is_conditional(block.last_op):
                self._convert(block, builder)

    def _convert(self, block: Block, builder: Builder) -> None:
        branch = terminator_of(block)
        arms = [_arm(edge) for edge in edges_from(block)]
        if arms[0].last.target is not arms[1].last.target:
            return
        pairs = list(zip(arms[0].last.arguments, arms[1].last.arguments, strict=True))
        differing = [first for first, second in pairs if first is not second]
        ops = arms[0].ops + arms[1].ops
        if len(ops) + len(differing) > self.budget or not all(map(_is_cheap, ops)):
            return
        if not all(builder.vocabulary.can_select(value.type) for value in differing):
            return
        for op in ops:
            drop_promises(op)
            move_before(op, branch)
        condition = branch.operands[0]
        builder.before(branch)
        values: list[SSAValue] = [
            first if first is second else builder.compute(Operator.SELECT, condition, first, second)
            for first, second in pairs
        ]
        join = arms[0].last.target
        set_terminator(block, builder.vocabulary.jump(join, values))
        erase_blocks(arm.block for arm in arms if arm.block is not None)
        # A short join may complete an arm of an enclosing `if`.
        is_short = join is not block and len(ops_of(join)) <= self.budget
        if is_short and (edge := only_edge_into(join)) is not None:
            merge_into_predecessor(edge)


@dataclass(frozen=True)
class _Arm:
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
