"""Four iterations of a loop at once.

`legality` decides whether a loop can be done so, and `widening` makes the vector ops. The vector
loop runs ahead of the original, which does the iterations that are left, and all of them if a
check finds that two arrays overlap.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i64
from xdsl.ir import OpResult, SSAValue

from ....analysis.cfg import terminator_of
from ....analysis.induction import Evolution
from ....dialects.ext.vectors import LANES
from ....dialects.interfaces import Operator
from ...loops.copying import branch, mark_brief
from ...loops.expansion import address_bits, expand, first_address, groups_of
from ...loops.loop_pass import Workspace, ops_in_loop
from ...loops.memory import LoopMemory, MemoryLoopPass
from ...ssa.edit.builder import Builder
from ...ssa.edit.cloning import Copy
from ...ssa.edit.edges import new_block
from ...ssa.edit.ops import append
from ...ssa.edit.repair import repair_ssa
from .legality import LANE_SIZE, Plan, plan_for
from .operations import name_extremum
from .widening import Widener


@dataclass(frozen=True)
class VectorizePass(MemoryLoopPass):
    """Run four iterations of a rotated innermost loop at once, as `ext.vector` ops.

    The loop must count, and walk one way through arrays of `i32` or `f32`. It may branch, and may
    reduce integers to a sum, a minimum, a maximum or the like; floats are added up in their
    order, lane by lane. Arrays that may overlap are checked at run time.
    """

    name = "ext-vectorize"

    def run(self, loops: list[LoopMemory], workspace: Workspace) -> None:
        if type(workspace.function) is not llvm.FuncOp:
            return
        innermost = [each.evolution.loop for each in loops if not each.evolution.loop.children]
        for loop in innermost:
            for op in ops_in_loop(loop):
                name_extremum(op, workspace.builder)
        found = (plan_for(Evolution(loop), loops[0].aliasing, workspace) for loop in innermost)
        plans = [plan for plan in found if plan is not None]
        entries = [_conditions(plan, workspace.before_loop(plan.evolution)) for plan in plans]
        copies = [
            _vectorize(plan, *entry, workspace.builder)
            for plan, entry in zip(plans, entries, strict=True)
        ]
        if copies:
            repair_ssa(workspace.region, copies)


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
        distance = compute(Operator.SUB, *(second, first)[:: plan.direction])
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


def _vectorize(plan: Plan, enter: SSAValue, bound: SSAValue, builder: Builder) -> Copy:
    """Makes four blocks: invariants, the vector loop, its results, and the original's last test."""
    counter, evolution = plan.counter, plan.evolution
    entry, jump = evolution.entry, builder.vocabulary.jump
    before = new_block(entry.source)
    body = new_block(before, [Widener.type_of(plan, each) for each in evolution.initial])
    after = new_block(body)
    rest = new_block(after, [value.type for value in plan.results])
    for block, target in ((before, body), (body, after), (after, rest)):
        append(jump(target), block)
        terminator_of(block).location = counter.branch.location

    widener = Widener(plan, builder, before, body)
    starts, nexts = widener.widen_loop()
    terminator_of(before).operands = starts
    tested = widener.in_last_iteration(counter.tested, body)
    go_on = builder.at_end(body).compute(counter.order.operator, tested, bound)
    branch(body, counter.branch, go_on, (body, nexts), (after, ()))
    terminator_of(after).operands = [widener.result(value, after) for value in plan.results]

    copy = Copy(dict(zip(plan.results, rest.args, strict=True)))
    test, condition = Copy(dict(copy.values)), counter.branch._operands[0]
    assert isinstance(condition, OpResult)
    append(test.op(condition.op), rest)
    append(test.op(counter.branch), rest)
    branch(entry.source, counter.branch, enter, (before, ()), (entry.target, entry.arguments))
    if not plan.overlaps:
        mark_brief(counter)
    return copy
