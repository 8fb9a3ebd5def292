"""Moving ops toward their uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import CFG, Edge, only_edge_into, successors
from ...analysis.dominators import DominatorTree, dominators_of
from ...analysis.loops import LoopForest, loops_of
from ...dialects.interfaces import (
    PURE,
    Operator,
    drop_promises,
    effects_of,
    integer_of,
    is_conditional,
    operands_if,
)
from ...ir import first_user_of, operands_of, ops_of, terminator_of, users_of
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from .edit.builder import builder_before
from .edit.edges import pruned_cfg, split_edge
from .edit.ops import move_before
from .function_pass import FunctionPass

_MOST_LEVELS = 32


@dataclass(eq=False, repr=False)
class SinkComputation(Pattern):
    """Moves an op that reads no memory to the branch or the loop exit that alone uses it."""

    tree: DominatorTree
    loops: LoopForest

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not effects_of(op).reads and (target := _target(op, self.tree, self.loops)) is not None:
            _move_to_start(op, target)


@dataclass(eq=False, repr=False)
class SinkLoad(Pattern):
    """Moves a load to a next block that dominates its uses, if no write comes between."""

    tree: DominatorTree
    loops: LoopForest
    late_loads: dict[Block, set[Operation]] = field(default_factory=dict[Block, set[Operation]])
    """For each block met so far, those that no write follows there."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (block := op.parent) is None or not effects_of(op).reads:
            return
        target = _target(op, self.tree, self.loops)
        if target is None or (edge := only_edge_into(target)) is None or edge.source is not block:
            return
        if block not in self.late_loads:
            self.late_loads[block] = {*_late_loads(block)}
        if op in self.late_loads[block]:
            _move_to_start(op, target)


@dataclass(eq=False, repr=False)
class SplitLoopExit(PlannedRewrite):
    """Gives a loop's exit a block, for what each iteration computes only to pass it there."""

    exit: Edge

    @property
    def root(self) -> Operation:
        return self.exit.terminator

    def carry_out(self, rewriter: Rewriter) -> None:
        split_edge(self.exit)


@dataclass(eq=False, repr=False)
class StepBackAfterLoop(PlannedRewrite):
    """After a loop, gets a counter's last value from its next, so that both share a register."""

    exit: Edge
    counter: SSAValue
    following: SSAValue
    step: int
    users: list[Operation]

    @property
    def root(self) -> Operation:
        return self.exit.terminator

    def carry_out(self, rewriter: Rewriter) -> None:
        jump = terminator_of(split_edge(self.exit))
        assert isinstance(self.following, OpResult)
        drop_promises(self.following.op)  # The last step now counts, though it may overflow.
        rewriter.notify_op_modified(self.following.op)
        last = builder_before(jump, rewriter).compute(Operator.ADD, self.following, -self.step)
        for use in list(self.counter.uses):
            if use.operation is jump or use.operation in self.users:
                rewriter.set_operand(use.operation, use.index, last)


class SinkPass(FunctionPass):
    """Move an op into the branch that alone uses it, or out of a loop to the exit that does.

    Nothing moves into a loop. A load moves only to the next block, and only past no write.
    """

    name = "ssa-sink"
    moves_code = True
    patterns = (SinkComputation, SinkLoad, SplitLoopExit, StepBackAfterLoop)

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        for plan in [*_steps_back(pruned_cfg(region))]:
            plan.apply()
        for edge in _exits_with_own_values(pruned_cfg(region)):
            SplitLoopExit(edge).apply()
        if len((cfg := pruned_cfg(region)).blocks) > 1:
            tree, loops = dominators_of(cfg), loops_of(cfg)
            apply_once([SinkComputation(tree, loops), SinkLoad(tree, loops)], _candidates(cfg))


def _steps_back(cfg: CFG) -> Iterator[StepBackAfterLoop]:
    """One for each innermost loop that is left only where it repeats."""
    for loop in (each for each in loops_of(cfg) if not each.children and not each.irreducible):
        if len(loop.exits) != 1:
            continue
        exits, back_edges = loop.exit_edges, loop.back_edges
        if exits[0].terminator is not back_edges[0].terminator or back_edges[1:]:
            continue
        for counter, following in zip(loop.header.args, back_edges[0].arguments, strict=True):
            terms = operands_if(following, Operator.ADD)
            if not terms or terms[0] is not counter or not (step := integer_of(terms[1])):
                continue
            users = [user for user in users_of(counter) if user.parent not in loop]
            if (users or counter in exits[0].arguments) and is_conditional(exits[0].terminator):
                yield StepBackAfterLoop(exits[0], counter, following, step, users)
                break


def _exits_with_own_values(cfg: CFG) -> list[Edge]:
    found: list[Edge] = []
    for loop in (each for each in loops_of(cfg) if not each.children):
        for edge in loop.exit_edges:
            passed = (v for v in edge.arguments if type(v) is OpResult and v.has_one_use())
            if any(v.op.parent in loop and effects_of(v.op) is PURE for v in passed):
                found += [edge] if edge.can_split and not edge.terminator.results else []
    return found


def _candidates(cfg: CFG) -> Iterator[Operation]:
    """Users first. It goes by one use alone, which rules out most ops."""
    for block in filter(successors, cfg.postorder):
        for op in reversed(ops_of(block)):
            if (user := first_user_of(op)) is not None and user.parent is not block:
                if operands_of(op):
                    yield op


def _late_loads(block: Block) -> Iterator[Operation]:
    for op in reversed(ops_of(block)):
        effects = effects_of(op)
        if effects.writes:
            return
        if effects.reads:
            yield op


def _move_to_start(op: Operation, block: Block) -> None:
    assert block.first_op is not None
    move_before(op, block.first_op)


def _target(op: Operation, tree: DominatorTree, loops: LoopForest) -> Block | None:
    """The last block that dominates all uses and that a branch guards, in no further loop."""
    effects = effects_of(op)
    if not operands_of(op) or op.next_op is None or not effects.removable or effects.allocates:
        return None
    home, target = op.parent, None
    for user in (user for result in op.results for user in users_of(result)):
        if user.parent is home or user.parent is None or user.parent not in tree.cfg:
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
