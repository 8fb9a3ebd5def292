"""A thread in a loop or a recursion must stop when the collector asks it to.

Without a loop, code runs for long only by branching out into calls: a chain of methods that make
one call each is as short as the stack. So only a method with several calls needs a yield point of
its own. One that is left by an exception stops in the runtime's `ld_throw`.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ....analysis.loops import LoopForest
from ....dialects.lir import CALL_IF, OPS, SHORT_LOOP, Memory
from ....dialects.lir.sites import calls_method
from ....dialects.mach import COPY, RETURN, FuncOp, Reg, Symbol
from ....ir import terminator_of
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


def _latches(function: FuncOp) -> list[Block]:
    marks = [op for op in function.instructions() if type(op) is SHORT_LOOP]
    loops = LoopForest(function.body)
    short = {loops.loop_of(mark.parent) for mark in marks}
    for mark in marks:
        mark.detach()
    return [edge.source for loop in loops if loop not in short for edge in loop.back_edges]


def _returns_after_calls(function: FuncOp) -> list[Block]:
    if sum(map(calls_method, function.instructions())) < 2:
        return []
    return [block for block in function.body.blocks if type(block.last_op) is RETURN]


@dataclass(frozen=True)
class YieldPoints(JavaPass):
    """Put a yield point on each back edge of a Java method, but for loops marked as short, and
    before each return of one that has several calls."""

    name = "lir-yield-points"

    def run(self, function: FuncOp) -> None:
        blocks = dict.fromkeys([*_latches(function), *_returns_after_calls(function)])
        if not blocks:
            return
        flags = LiveFlags(function)
        request = Memory(Reg(abi.THREAD_REGISTER), displacement=abi.THREAD_POLL)
        for block in blocks:
            poll = [OPS["cmp32mi"](*request, 0), CALL_IF("ne", Symbol(abi.YIELD.symbol))]
            block.insert_ops_before(poll, _start_of_branch(block, flags))
