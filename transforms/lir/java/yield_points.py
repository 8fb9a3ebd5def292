"""A thread in a loop must stop when the collector asks it to."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ....analysis.cfg import terminator_of
from ....analysis.loops import LoopForest
from ....dialects.lir import CALL_IF, OPS, SHORT_LOOP, Memory
from ....dialects.mach import COPY, FuncOp, Reg, Symbol
from ....runtime.java import abi
from ..flags import LiveFlags
from ..function_pass import JavaPass


def _start_of_branch(block: Block, flags: LiveFlags) -> Operation:
    """The terminator, or the first of the compare and the copies that prepare it."""
    op = terminator_of(block)
    while (before := op.prev_op) is not None and (
        before in flags.after or (type(before) is COPY and not before.results)
    ):
        op = before
    return op


@dataclass(frozen=True)
class YieldPoints(JavaPass):
    """Put a yield point on each back edge of a Java method, but for loops marked as short."""

    name = "lir-yield-points"

    def run(self, function: FuncOp) -> None:
        marks = [op for op in function.instructions() if type(op) is SHORT_LOOP]
        loops = LoopForest(function.body)
        short = {loops.loop_of(mark.parent) for mark in marks}
        for mark in marks:
            mark.detach()
        edges = (edge for loop in loops if loop not in short for edge in loop.back_edges)
        if not (latches := dict.fromkeys(edge.source for edge in edges)):
            return
        flags = LiveFlags(function)
        request = Memory(Reg(abi.THREAD_REGISTER), displacement=abi.THREAD_POLL)
        for latch in latches:
            poll = [OPS["cmp32mi"](*request, 0), CALL_IF("ne", Symbol(abi.YIELD.symbol))]
            latch.insert_ops_before(poll, _start_of_branch(latch, flags))
