"""The blocks that go ahead of a vectorised loop.

enough iterations? -> guards hold? -> loop of several copies -> loop of one -> done?
        |                  |                                                    |
        +------------------+--------> the scalar loop <-------------------------+
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects.builtin import i8, i64
from xdsl.ir import Attribute, Block, SSAValue

from ....analysis.frequency import WEIGHTS
from ....analysis.polynomial import Polynomial
from ....dialects.ext import build
from ....dialects.interfaces import Operator, dense_sizes, integer_of, is_conditional
from ....ir import terminator_of
from ....rewriting import Rewriter, current_rewriter
from ...loops.copying import Destination, branch, mark_brief
from ...loops.loop_pass import LoopChange
from ...ssa.edit.cloning import Copy
from ...ssa.edit.edges import new_block, set_terminator
from .body import behind_offsets
from .carried import Accumulator
from .dependences import move_together
from .guards import Guards, sure_passes
from .invariants import Preheader, end_of
from .plan import Plan
from .vector_loop import Shape, VectorLoop

_USUALLY = dense_sizes((15, 1))


@dataclass(eq=False, repr=False)
class VectorizeLoop(LoopChange):
    """Puts vector loops ahead of a loop, which is left with the iterations that fill no vector,
    and with all if a guard fails."""

    plan: Plan
    shape: Shape

    def change(self, rewriter: Rewriter) -> list[Copy]:
        plan, lanes = self.plan, self.shape.lanes
        skeleton = _Skeleton(plan, Preheader(plan.body, self.before_loop()))
        trips = skeleton.guard(lanes)
        copy = skeleton.finish(*skeleton.run(trips, self.shape))
        # A check of distances fails only where iterations wait for each other anyway.
        if all(move_together(*paths) for paths in plan.dependences.checks):
            mark_brief(plan.counter.branch)
        return [copy]


class _Skeleton:
    def __init__(self, plan: Plan, outside: Preheader) -> None:
        self.plan = plan
        self.body = plan.body
        self.outside = outside
        self.last_block = outside.block

    def _block(self, types: Sequence[Attribute] = ()) -> Block:
        """It ends in a jump that only holds the place."""
        block = self.last_block = new_block(self.last_block, types)
        current_rewriter().append(jump := build.br(block), block)
        jump.location = self.plan.counter.branch.location
        return block

    def _compute(self, block: Block, operator: Operator, *operands: SSAValue | int) -> SSAValue:
        return self.outside.builder.at_end(block).compute(operator, *operands)

    def _branch(self, block: Block, test: SSAValue, yes: Destination, no: Destination) -> None:
        branch(block, self.plan.counter.branch, test, yes, no)

    def _expect(self, block: Block, test: SSAValue, yes: Destination, no: Destination) -> None:
        self._branch(block, test, yes, no)
        if is_conditional(end := terminator_of(block)):
            end.attributes[WEIGHTS] = _USUALLY

    def guard(self, lanes: int) -> SSAValue:
        """Gives the number of iterations that the vector loops may share."""
        outside, entry = self.outside, self.body.entry
        scalar_loop = (entry.target, entry.arguments)

        def require(condition: SSAValue) -> None:
            block, outside.block = outside.block, self._block()
            self._expect(block, condition, (outside.block, ()), scalar_loop)

        trips = passes = sure_passes(self.plan, outside)
        if not self.plan.leaves_last:
            trips = outside.builder.compute(Operator.ADD, passes, 1)
        require(outside.builder.compute(Operator.UGE, trips, lanes))
        if conditions := list(Guards(self.plan, outside, passes, lanes).conditions()):
            require(reduce(partial(outside.builder.compute, Operator.AND), conditions))
        return trips

    def run(self, trips: SSAValue, shape: Shape) -> tuple[SSAValue, Sequence[SSAValue]]:
        """Gives the number of iterations done, and the states, in the last block."""
        outside, done = self.outside, self.outside.builder.constant(0, i64)
        states: Sequence[SSAValue] = [
            each.start(outside.emit, outside.value(each.initial), shape.lanes)
            for each in self.plan.carried
        ]
        for stage in dict.fromkeys((shape, Shape(shape.lanes))):
            ahead = self.last_block
            end = self._compute(ahead, Operator.AND, trips, -stage.iterations)
            if shape.copies == 1:
                states = self._loop(stage, done, end, states)
            elif integer_of(has_work := self._compute(ahead, Operator.NE, end, done)) != 0:
                before = self._block()
                results = self._loop(stage, done, end, states, is_brief=stage != shape)
                after, join = self.last_block, self._block([each.type for each in states])
                set_terminator(after, build.br(join, results))
                fork = self._expect if stage == shape else self._branch
                fork(ahead, has_work, (before, ()), (join, states))
                states = join.args
            done = end
        return done, states

    def _loop(
        self,
        shape: Shape,
        first: SSAValue,
        end: SSAValue,
        states: Sequence[SSAValue],
        is_brief: bool = False,
    ) -> list[SSAValue]:
        before, block, after = self.last_block, self._block(), self._block()
        for mark in self.body.marks:
            end_of(block).insert(Copy().op(mark))
        loop = VectorLoop(self.plan, shape, self.outside, end_of(before), end_of(block), first)
        latest = loop.fill(states)
        set_terminator(before, build.br(block, loop.starts))
        goes_on = self._compute(block, Operator.NE, loop.nexts[0], end)
        self._branch(block, goes_on, (block, loop.nexts), (after, ()))
        if is_brief:
            mark_brief(terminator_of(block))
        for carried, own in zip(self.plan.carried, latest, strict=True):
            while isinstance(carried, Accumulator) and len(own) > 1:
                initial = self.outside.value(carried.initial)
                own.append(carried.join(end_of(after), own.pop(0), own.pop(0), initial))
        return [own[0] for own in latest]

    def finish(self, done: SSAValue, states: Sequence[SSAValue]) -> Copy:
        """Leaves the loop, or goes on in it, as it would after the last iteration that was done."""
        plan, body, outside, counter = self.plan, self.body, self.outside, self.plan.counter
        outside.block = block = self.last_block
        totals = {
            each: each.finish(outside.emit, state, outside.value(each.initial))
            for each, state in zip(plan.carried, states, strict=True)
        }
        results = {each.following: total for each, total in totals.items()}

        def last(value: SSAValue) -> SSAValue:
            if value not in results:
                results[value] = self._in_last_iteration(value, done)
            return results[value]

        for store in plan.fixed_stores:
            if store.path is not None and plan.is_known(store.value):
                value, start = last(store.value), outside.start(store.path)
                address = outside.emit.offset(start, store.offset, inbounds=False)
                outside.emit.insert(build.store(value, address, store.alignment))
        again = (body.loop.header, [last(each) for each in body.back_edge.arguments])
        if plan.leaves_last:
            set_terminator(block, build.br(*again))
            return Copy()
        leaving = (counter.exit.target, [last(each) for each in counter.exit.arguments])
        tested, bound = last(counter.tested), last(counter.bound)
        goes_on = outside.builder.compute(counter.order.operator, tested, bound)
        escaping = [last(each) for each in plan.escaping]
        fork = self._block([each.type for each in escaping])
        set_terminator(block, build.br(fork, escaping))
        self._branch(fork, goes_on, again, leaving)
        return Copy(dict(zip(plan.escaping, fork.args, strict=True)))

    def _in_last_iteration(self, value: SSAValue, done: SSAValue) -> SSAValue:
        body, outside = self.body, self.outside
        if body.is_invariant(value):
            return outside.value(value)

        def number(type_: Attribute) -> Polynomial:
            return body.polynomial(outside.builder.resize(done, type_, Operator.ZEXT)) - 1

        if (affine := body.affine(value)) is not None:
            return outside.integer(affine.first + affine.step * number(value.type))
        pointer, offset = behind_offsets(value)
        moved = outside.integer(number(i64) * body.pointer_steps[pointer] + offset)
        return outside.emit(build.gep(body.initial[pointer], i8, [moved], inbounds=False))
