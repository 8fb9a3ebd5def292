"""`hir-mark-short-loops`: finds the loops that need no yield point."""

from dataclasses import dataclass

from ...analysis.induction import Evolution
from ...analysis.trip_count import counters
from ...dialects import hir
from ...frontends.java.program import Program
from ..loops.loop_pass import ops_in_loop, simple_loops
from ..ssa.edit.ops import insert_before
from .method_pass import MethodPass


@dataclass(frozen=True)
class MarkShortLoopsPass(MethodPass):
    """Marks each innermost loop of at most `size` ops, without calls, that an `int` counter ends.

    It gets no yield point, so a collection waits for its end.
    """

    name = "hir-mark-short-loops"

    size: int = 200

    def run(self, function: hir.FuncOp, program: Program) -> None:
        for loop in simple_loops(function.body):
            first = loop.header.first_op
            if loop.children or first is None:
                continue
            ops = ops_in_loop(loop)
            if len(ops) > self.size or any(isinstance(op, hir.Invocation) for op in ops):
                continue
            if any(each.is_finite and each.first.width <= 32 for each in counters(Evolution(loop))):
                insert_before(hir.ShortLoopOp.of(), first)
