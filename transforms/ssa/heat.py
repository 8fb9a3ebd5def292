"""Telling each function how much it may grow, so that later passes need not look beyond it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, UnitAttr
from xdsl.ir import Operation

from ...analysis.call_graph import CallGraph
from ...analysis.heat import (
    HOT_LOOPS,
    function_weights,
    heaviest_small_loops,
    size_of_function,
    small_loops,
    stands_alone,
)
from ...analysis.kept import cfg_of, keeping_analyses
from ...dialects.interfaces import (
    HOT,
    OPTIMIZE_FOR_SIZE,
    functions_in,
    wants_fast_code,
    wants_small_code,
)
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once

_ALLOWANCE_ALONE, _ALLOWANCE_AMONG_MANY = 2500, 80
_COPIES, _MOST_COPIED, _GLUE = 4, 100, 10
"""What unrolling or vectorising typically adds to a loop."""


@dataclass(eq=False, repr=False)
class MarkFunction(Pattern):
    """Gives a function a unit attribute."""

    is_required = True

    mark: str

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if self.mark not in op.attributes:
            op.attributes[self.mark] = UnitAttr()
            rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class SetGoalPass(PatternPass):
    """Mark each function for `goal`: `size`, as `-Os` does, or `speed`, as `-O3` does.

    The optimiser and the back ends go by the marks. A function that has both is kept small.
    """

    name = "ssa-set-goal"
    patterns = (MarkFunction,)

    goal: Literal["size", "speed"] = "size"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        mark = OPTIMIZE_FOR_SIZE if self.goal == "size" else HOT
        apply_once([MarkFunction(mark)], functions_in(op))


@dataclass(eq=False, repr=False)
class RecordHotLoops(Pattern):
    """Tells a function how many of its loops are hot."""

    counts: Mapping[Operation, int]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        count = IntegerAttr(self.counts[op], 32)
        if op.attributes.get(HOT_LOOPS) != count:
            op.attributes[HOT_LOOPS] = count
            rewriter.notify_op_modified(op)


class ForgetHotLoops(Pattern):
    """Takes a function's count of hot loops away."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.attributes.pop(HOT_LOOPS, None) is not None:
            rewriter.notify_op_modified(op)


class _Candidate(NamedTuple):
    function: Operation
    weight: float
    size: int


@dataclass(frozen=True)
class ChooseHotLoopsPass(PatternPass):
    """Choose the loops that may be unrolled, unswitched and split: those that seem to run most.

    Their copies should add about `growth` percent to the module, plus a fixed allowance. That is
    large for a whole program or a module of kernels, and small for one C file among many. All
    loops of a function marked `ext.hot` are hot, as they are if this pass has not run.
    """

    name = "ssa-choose-hot-loops"
    patterns = (RecordHotLoops,)

    growth: int = 10

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with keeping_analyses():  # Weights are asked for at each call and each loop.
            self._choose(CallGraph(op))

    def _choose(self, graph: CallGraph) -> None:
        functions = [node.op for node in graph.nodes.values() if node.has_body]
        counts = {
            function: 0
            for function in functions
            if not wants_fast_code(function) and not wants_small_code(function)
            if cfg_of(function.regions[0]).has_cycle
        }
        if not counts:
            return
        is_alone = stands_alone(graph)
        budget = _ALLOWANCE_ALONE if is_alone else _ALLOWANCE_AMONG_MANY
        budget += sum(map(size_of_function, functions)) * self.growth // 100
        sizes = {function: small_loops(function).values() for function in counts}
        if sum(_growth(size) for each in sizes.values() for size in each) > budget:
            for each in _best_first(graph, [function for function in sizes if sizes[function]]):
                if (budget := budget - _growth(each.size)) < 0:
                    break
                counts[each.function] += 1
        elif is_alone:
            return
        else:
            counts = {function: len(each) for function, each in sizes.items()}
        apply_once([RecordHotLoops(counts)], counts)


def _growth(size: int) -> int:
    return min(_COPIES * size, _MOST_COPIED) + _GLUE


def _best_first(graph: CallGraph, functions: list[Operation]) -> list[_Candidate]:
    weights = function_weights(graph, [graph.node_of[each] for each in functions])
    candidates = [
        _Candidate(function, each.weight * weights[graph.node_of[function]], each.size)
        for function in functions
        for each in heaviest_small_loops(function)
    ]
    # A copy saves the same few instructions in any loop, so a short one gains most.
    return sorted(candidates, key=lambda each: -each.weight / (each.size + _GLUE))
