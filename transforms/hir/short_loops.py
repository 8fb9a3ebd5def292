"""`hir-mark-short-loops`: finds the loops that need no yield point."""

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.trip_count import counters
from ...dialects import hir
from ...rewriting import Rewriter
from ...rewriting.planned import PlannedRewrite
from ..loops.loop_pass import NormalizeLoop, ops_in_loop, simple_loops
from ..ssa.edit.edges import EraseUnreachableBlocks
from ..ssa.function_pass import FunctionPass
from .methods import is_method


@dataclass(eq=False, repr=False)
class MarkShortLoop(PlannedRewrite):
    """Starts a loop with a `hir.short_loop`."""

    loop: Loop

    @property
    def root(self) -> Operation:
        assert self.loop.header.first_op is not None
        return self.loop.header.first_op

    def carry_out(self, rewriter: Rewriter) -> None:
        rewriter.insert_before(hir.ShortLoopOp.of(), self.root)


@dataclass(frozen=True)
class MarkShortLoopsPass(FunctionPass):
    """Marks each innermost loop of at most `size` ops, without calls, that an `int` counter ends.

    A bounds check on the counter will do. The loop gets no yield point, so a collection waits for
    its end.
    """

    name = "hir-mark-short-loops"
    patterns = (MarkShortLoop, NormalizeLoop, EraseUnreachableBlocks)

    size: int = 200

    def run(self, function: Operation) -> None:
        if is_method(function):
            for loop in simple_loops(function.body):
                if not loop.children and self._is_short(loop):
                    MarkShortLoop(loop).apply()

    def _is_short(self, loop: Loop) -> bool:
        ops = ops_in_loop(loop)
        if len(ops) > self.size or any(isinstance(op, hir.Invocation) for op in ops):
            return False
        evolution = Evolution(loop)
        if any(each.is_finite and each.first.width <= 32 for each in counters(evolution)):
            return True
        # An index that keeps stepping leaves its array.
        sure = (op for op in ops if op.parent in evolution.unavoidable)
        checks = (
            op for op in sure if type(op) is hir.CheckBoundsOp and op.successors[1] not in loop
        )
        return any((index := evolution.affine(op.checked)) and index.step.constant for op in checks)
