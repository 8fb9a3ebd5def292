"""Copies of a loop's iterations, and the branches that join them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge
from ...analysis.frequency import WEIGHTS
from ...analysis.induction import Evolution
from ...analysis.loops import AS_IS
from ...analysis.trip_count import Counter
from ...dialects.interfaces import branch_condition, branch_of, dense_sizes, integer_of, read_sizes
from ...ir import terminator_of
from ...rewriting import current_rewriter
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import new_block, redirect, replace_with_jump, set_terminator
from .loop_pass import values_used_after

Destination = tuple[Block, Sequence[SSAValue]]

_BRIEF = 4


class Copier:
    """Copies one loop. Make it before the loop changes."""

    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution
        self.loop = evolution.loop
        self._escaping = values_used_after(self.loop)
        self._copies: list[Copy] = []
        self._last_block = evolution.entry.source

    def copy(self) -> Copy:
        """Another loop like this one, which nothing enters yet."""
        copy = clone_blocks(self.loop.blocks, self._last_block)
        self._last_block = copy.blocks[self.loop.blocks[-1]]
        self._copies.append(copy)
        return copy

    def iterations(self, entry: Edge, count: int) -> list[Copy]:
        """Lead `entry` through copies of the body, and from the last into the loop itself."""
        copies = [self.copy() for _ in range(count)]
        for copy in copies:
            redirect(entry, copy.blocks[self.loop.header])
            entry = twin(self.evolution.back_edge, copy)
        redirect(entry, self.loop.header)
        return copies

    def skip_tests(self, copies: Sequence[Copy]) -> None:
        """These iterations of a rotated loop are never the last."""
        for copy in copies:
            replace_with_jump(twin(self.evolution.back_edge, copy))

    def run_ahead(
        self, counter: Counter, enter: SSAValue, count: int, go_on: Callable[[Copy], SSAValue]
    ) -> list[Copy]:
        """Put a loop of `count` iterations at a time before a rotated loop, which does the rest.

        The new one runs if `enter` is true. `go_on` makes the condition of its last branch, which
        stands for that of the original's, and may let it go on only when the original's would.
        """
        entry, back_edge = self.evolution.entry, self.evolution.back_edge
        copies = self.iterations(entry, count)
        self.skip_tests(copies[:-1])
        header = copies[0].blocks[self.loop.header]
        again, leave = twin(back_edge, copies[-1]), twin(counter.exit, copies[-1])
        rest = self._last_block = new_block(self._last_block)
        test, moved = branch_condition(again.terminator).owner, Copy()
        assert isinstance(test, Operation)
        for op in (test, again.terminator):
            current_rewriter().append(moved.op(op), rest)
        current_rewriter().set_operand(again.terminator, 0, go_on(copies[-1]))
        redirect(again, header)
        redirect(leave, rest, ())
        arguments = entry.arguments
        branch(
            entry.source, counter.branch, enter, (header, arguments), (self.loop.header, arguments)
        )
        return copies

    def finished(self) -> list[Copy]:
        """What SSA repair needs to know: uses inside the copies are right already."""
        return [Copy({value: copy[value] for value in self._escaping}) for copy in self._copies]


def twin(edge: Edge, copy: Copy) -> Edge:
    return Edge(terminator_of(copy.blocks[edge.source]), edge.position)


def branch(
    block: Block, like: Operation, condition: SSAValue, if_true: Destination, if_false: Destination
) -> None:
    """End `block` in a conditional branch of the same kind as `like`."""
    op = Copy({branch_condition(like): condition}).op(like)
    op.attributes.pop(WEIGHTS, None)
    op.successors = [if_true[0], if_false[0]]
    branch_of(op).set_all_arguments(op, [if_true[1], if_false[1]])
    set_terminator(block, op)
    if (known := integer_of(condition)) is not None:
        replace_with_jump(Edge(op, 0 if known else 1))


def retested(counter: Counter, copy: Copy, bound: SSAValue) -> SSAValue:
    """The condition of the counter's branch in `copy`, with another bound."""
    condition = branch_condition(counter.branch)
    assert isinstance(condition, OpResult)
    compare = Copy({counter.tested: copy[counter.tested], counter.bound: bound}).op(condition.op)
    current_rewriter().insert_before(compare, twin(counter.exit, copy).terminator)
    return compare.results[0]


def mark_brief(latch: Operation) -> None:
    """Record that a loop runs for an iteration or two, so that it is not worth improving."""
    latch.attributes[WEIGHTS] = dense_sizes((1, 1))
    current_rewriter().notify_op_modified(latch)


def is_brief(evolution: Evolution) -> bool:
    """A loop that is to stay as it is counts as brief too."""
    edge = evolution.back_edge
    if AS_IS in edge.terminator.attributes:
        return True
    if (weights := edge.terminator.get_attr_or_prop(WEIGHTS)) is None:
        return False
    counts = read_sizes(weights)
    stays = counts[edge.position] if edge.position < len(counts) else 0
    return stays < _BRIEF * (sum(counts) - stays)
