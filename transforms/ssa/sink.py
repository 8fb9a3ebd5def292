"""Moving ops toward their uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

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
from ...ir import operands_of, ops_of, terminator_of, users_of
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
    late_loads: set[Operation]
    """Those that no write follows in their block."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op not in self.late_loads or (target := _target(op, self.tree, self.loops)) is None:
            return
        if (edge := only_edge_into(target)) is not None and edge.source is op.parent:
            self.late_loads.remove(op)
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
        for plan in [*_steps_back(pruned_cfg(function.regions[0]))]:
            plan.apply()
        for edge in _exits_with_own_values(pruned_cfg(function.regions[0])):
            SplitLoopExit(edge).apply()
        tree = dominators_of(pruned_cfg(function.regions[0]))
        loops = loops_of(tree.cfg)
        blocks = [block for block in tree.cfg.postorder if successors(block)]
        late_loads = {op for block in blocks for op in _late_loads(block)}
        ops = (op for block in blocks for op in reversed(ops_of(block)) if _is_used_elsewhere(op))
        apply_once([SinkComputation(tree, loops), SinkLoad(tree, loops, late_loads)], ops)


def _steps_back(cfg: CFG) -> Iterator[StepBackAfterLoop]:
    """One for each innermost loop that is left only where it repeats."""
    for loop in (each for each in loops_of(cfg) if not each.children and not each.irreducible):
        exits, back_edges = loop.exit_edges, loop.back_edges
        if [edge.terminator for edge in exits] != [back_edges[0].terminator] or back_edges[1:]:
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


def _is_used_elsewhere(op: Operation) -> bool:
    """A quick test that rules out most ops: it goes by one use alone."""
    for result in op.results:
        if (use := result.first_use) is not None:
            return use.operation.parent is not op.parent
    return False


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
