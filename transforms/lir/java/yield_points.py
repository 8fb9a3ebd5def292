"""A thread in a loop or a recursion must stop when the collector asks it to.

Without a loop, code runs for long only by branching out into calls: a chain of methods that make
one call each is as short as the stack. So only a method with several calls needs a yield point of
its own. One that is left by an exception stops in the runtime's `ld_throw`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ....analysis.loops import loops_of
from ....dialects.interfaces import Exit
from ....dialects.lir import CALL_IF, OPS, SHORT_LOOP, TARGET, Memory
from ....dialects.lir.sites import calls_method, is_managed
from ....dialects.mach import COPY, FuncOp, Machine, Reg, Symbol
from ....ir import terminator_of
from ....rewriting import Pattern, Rewriter, apply_once
from ....rewriting.planned import PlannedRewrite
from ....runtime.java import abi
from ...graph import Graph
from ...mach.stage import MachinePass
from ..flags import LiveFlags


def _start_of_branch(block: Block, flags: LiveFlags) -> Operation:
    """The terminator, or the first of the compare and the copies that prepare it."""
    op = terminator_of(block)
    while (before := op.prev_op) is not None and (
        not flags.are_dead_after(before) or (type(before) is COPY and not before.results)
    ):
        op = before
    return op


def _latches(graph: Graph, marks: Iterable[Operation]) -> list[Block]:
    """Of the loops that are not marked as short."""
    loops = loops_of(graph.cfg)
    short = {loops.loop_of(mark.parent) for mark in marks}
    return [edge.source for loop in loops if loop not in short for edge in loop.back_edges]


def _returns_after_calls(function: FuncOp, graph: Graph) -> list[Block]:
    if sum(map(calls_method, function.instructions())) < 2:
        return []
    return graph.blocks_that(Exit.RETURN)


@dataclass(eq=False, repr=False)
class InsertYieldPoint(PlannedRewrite):
    """Asks whether the thread must stop, ahead of an instruction before which no flag is live."""

    is_required = True

    anchor: Operation

    @property
    def root(self) -> Operation:
        return self.anchor

    def carry_out(self, rewriter: Rewriter) -> None:
        request = Memory(Reg(abi.THREAD_REGISTER), displacement=abi.THREAD_POLL)
        rewriter.insert_before(OPS["cmp32mi"](*request, 0), self.anchor)
        rewriter.insert_before(CALL_IF("ne", Symbol(abi.YIELD.symbol)), self.anchor)


class EraseShortLoopMark(Pattern):
    """A mark is no instruction, and has served once the yield points are chosen."""

    roots = (SHORT_LOOP,)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        rewriter.erase(op)


class YieldPoints(MachinePass):
    """Put a yield point on each back edge of a Java method, but for loops marked as short, and
    before each return of one that has several calls."""

    name = "lir-yield-points"
    target = TARGET
    patterns = (InsertYieldPoint, EraseShortLoopMark)

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        marks = [op for op in function.instructions() if type(op) is SHORT_LOOP]
        graph = Graph(function.body)
        blocks = dict.fromkeys([*_latches(graph, marks), *_returns_after_calls(function, graph)])
        if marks:
            apply_once([EraseShortLoopMark()], marks)
        if blocks:
            flags = LiveFlags(function)
            for block in blocks:
                InsertYieldPoint(_start_of_branch(block, flags)).apply()
