"""Four iterations of a loop at once.

`legality` decides whether a loop can be done so, and `widening` makes the vector ops. The vector
loop runs ahead of the original, which does the iterations that are left, and all of them if a
check finds that two arrays overlap.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import OpResult, SSAValue

from ....analysis.induction import Evolution
from ....dialects.interfaces import Operator, branch_condition
from ....ir import terminator_of
from ....rewriting import PatternPass, PatternSet, Rewriter, apply_once
from ...loops.copying import branch, mark_brief
from ...loops.expansion import address_bits, expand, first_address, groups_of
from ...loops.loop_pass import ROUND_PATTERNS, LoopChange, Workspace, ops_in_loop, run_round
from ...loops.memory import LoopMemory, loops_with_memory
from ...ssa.edit.builder import Builder
from ...ssa.edit.cloning import Copy
from ...ssa.edit.edges import new_block, set_terminator
from .legality import LANE_SIZE, Plan, plan_for
from .operations import LANES
from .rules import EXTREMA
from .widening import Widener

_EXTREMA = PatternSet(EXTREMA)


@dataclass(eq=False, repr=False)
class VectorizeLoop(LoopChange):
    """Makes four blocks: invariants, the vector loop, its results, and the original's last test."""

    plan: Plan

    def change(self, rewriter: Rewriter) -> list[Copy]:
        plan, builder, entry = self.plan, self.before_loop(), self.evolution.entry
        counter, jump = plan.counter, builder.vocabulary.jump
        enter, bound = _conditions(plan, builder)
        before = new_block(entry.source)
        body = new_block(before, [Widener.type_of(plan, each) for each in self.evolution.initial])
        after = new_block(body)
        rest = new_block(after, [value.type for value in plan.results])
        for block, target in ((before, body), (body, after), (after, rest)):
            rewriter.append(jump(target), block)
            terminator_of(block).location = counter.branch.location

        widener = Widener(plan, builder, before, body)
        starts, nexts = widener.widen_loop()
        set_terminator(before, jump(body, starts))
        tested = widener.in_last_iteration(counter.tested, body)
        go_on = builder.at_end(body).compute(counter.order.operator, tested, bound)
        branch(body, counter.branch, go_on, (body, nexts), (after, ()))
        set_terminator(after, jump(rest, [widener.result(each, after) for each in plan.results]))

        copy = Copy(dict(zip(plan.results, rest.args, strict=True)))
        test, condition = Copy(dict(copy.values)), branch_condition(counter.branch)
        assert isinstance(condition, OpResult)
        rewriter.append(test.op(condition.op), rest)
        rewriter.append(test.op(counter.branch), rest)
        branch(entry.source, counter.branch, enter, (before, ()), (entry.target, entry.arguments))
        if not plan.overlaps:
            mark_brief(counter)
        return [copy]


class VectorizePass(PatternPass):
    """Run four iterations of a rotated innermost loop at once, as ops on vectors.

    The loop must count, and walk one way through arrays of `i32` or `f32`. It may branch, and may
    reduce integers to a sum, a minimum, a maximum or the like; floats are added up in their
    order, lane by lane. Arrays that may overlap are checked at run time.
    """

    name = "ext-vectorize"
    patterns = (*EXTREMA, VectorizeLoop, *ROUND_PATTERNS)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for workspace, loops in loops_with_memory(op):
            if type(workspace.function) is llvm.FuncOp:
                _vectorize(loops, workspace)


def _vectorize(loops: list[LoopMemory], workspace: Workspace) -> None:
    innermost = [each.evolution.loop for each in loops if not each.evolution.loop.children]
    ops = (op for loop in innermost for op in ops_in_loop(loop))
    apply_once(_EXTREMA, [op for op in ops if type(op) is llvm.SelectOp])
    changes: list[VectorizeLoop] = []
    for loop in innermost:
        if (plan := plan_for(Evolution(loop), loops[0].aliasing, workspace)) is not None:
            plan.counter.guards.read_now()
            changes.append(VectorizeLoop(plan.evolution, workspace, plan))
    run_round(changes, workspace)


def _conditions(plan: Plan, builder: Builder) -> tuple[SSAValue, SSAValue]:
    """Whether to enter the vector loop, and its bound."""
    counter, evolution, compute = plan.counter, plan.evolution, builder.compute
    enter, bound = groups_of(builder, counter, LANES)
    conditions = [enter]
    for earlier, later in plan.overlaps:
        first, second = (
            address_bits(
                builder, first_address(builder, evolution, walk, walk.references[0].offset)
            )
            for walk in (earlier, later)
        )
        ahead, behind = (second, first) if plan.direction > 0 else (first, second)
        distance = compute(Operator.SUB, ahead, behind)
        if later.stride:
            apart = compute(Operator.ADD, distance, -1)
            conditions.append(compute(Operator.UGE, apart, LANES * LANE_SIZE - 1))
        else:
            # At most one iteration for each unit between the counter's start and its bound.
            units = (counter.limit - counter.first + counter.step) * counter.order.direction
            span = builder.resize(expand(builder, evolution, units), i64, Operator.ZEXT)
            span = compute(Operator.MUL, compute(Operator.ADD, span, 2), LANE_SIZE)
            conditions.append(
                compute(Operator.UGE, compute(Operator.ADD, distance, LANE_SIZE - 1), span)
            )
    return reduce(partial(compute, Operator.AND), conditions), bound
