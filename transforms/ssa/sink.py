"""Moving ops toward their uses."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ...analysis.cfg import only_edge_into
from ...analysis.dominators import DominatorTree
from ...analysis.loops import LoopForest
from ...dialects.interfaces import effects_of
from ...ir import operands_of, ops_of, successors_of, users_of
from .edit.edges import pruned_cfg
from .edit.ops import move_before
from .function_pass import FunctionPass

_MOST_LEVELS = 32


@dataclass(frozen=True)
class SinkPass(FunctionPass):
    """Move an op into the branch that alone uses it, or out of a loop to the exit that does.

    Nothing moves into a loop. A load moves only to the next block, and only past no write.
    """

    name = "ssa-sink"

    def run(self, function: Operation) -> None:
        tree = DominatorTree(pruned_cfg(function.regions[0]))
        loops = LoopForest(tree.cfg)
        for block in tree.cfg.postorder:
            *body, last = ops_of(block)
            if not successors_of(last):
                continue
            written = effects_of(last).writes
            for op in reversed(body):
                effects = effects_of(op)
                written |= effects.writes
                if not operands_of(op) or not effects.removable or effects.allocates:
                    continue
                if (effects.reads and written) or (target := _target(op, tree, loops)) is None:
                    continue
                if effects.reads and (
                    (edge := only_edge_into(target)) is None or edge.source is not block
                ):
                    continue
                assert target.first_op is not None
                move_before(op, target.first_op)


def _target(op: Operation, tree: DominatorTree, loops: LoopForest) -> Block | None:
    """The last block that dominates all uses and that a branch guards, in no further loop."""
    home, target = op.parent, None
    for user in (user for result in op.results for user in users_of(result)):
        if user.parent is home or user.parent is None:
            return None
        target = user.parent if target is None else tree.common_dominator(target, user.parent)
    own = loops.loop_of(home)
    for _ in range(_MOST_LEVELS):
        if target is None or target is home:
            break
        loop, edge = loops.loop_of(target), only_edge_into(target)
        if (loop is None or loop.encloses(own)) and edge is not None and edge.can_split:
            return target
        target = tree.parent(target)
    return None
