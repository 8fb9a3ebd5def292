"""`hir-strength-reduce`: indices that step, in place of products.

`ssa-strength-reduce` makes pointers that step, which the collector could not follow. An index does
as well on x86-64, and is the same under wrap-around, so its checks need no change.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import OpResult, SSAValue

from ...analysis.induction import Affine, Evolution
from ...dialects import hir
from ...dialects.interfaces import Operator, operator_of
from ...ir import operands_of
from ...rewriting import Rewriter
from ..loops.copying import is_brief
from ..loops.expansion import expand
from ..loops.loop_pass import ROUND_PATTERNS, LoopPass, LoopRewrite, Workspace, ops_in_loop
from ..ssa.edit.edges import redirect

_MOST_COUNTERS = 3
"""Each takes a register."""
_COSTS = {Operator.MUL: 3, Operator.SHL: 1, Operator.ADD: 1, Operator.SUB: 1}
_CHEAPEST = 3
"""What the indices of one counter must cost together, which it replaces with one sum."""


@dataclass(eq=False, repr=False)
class StepIndex(LoopRewrite):
    """Gives the loop a new counter, and takes some indices as constant distances from it."""

    counter: Affine
    distances: dict[OpResult, int]

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, builder, header = self.evolution, self.before_loop(), self.evolution.loop.header
        first, step = (expand(builder, evolution, each) for each in self.counter)
        current = rewriter.insert_block_argument(header, len(header.args), first.type)
        builder = builder.before(evolution.back_edge.terminator)
        following = builder.compute(Operator.ADD, current, step)
        for edge, value in ((evolution.entry, first), (evolution.back_edge, following)):
            redirect(edge, header, [*edge.arguments, value])
        for index, distance in self.distances.items():
            stepped = builder.before(index.op).compute(Operator.ADD, current, distance)
            rewriter.replace_all_uses_with(index, stepped)


class StrengthReducePass(LoopPass):
    """In innermost loops, replaces array indices such as `k * n + j` with counters of their own.

    Indices a constant distance apart share one. `ssa-dce` removes the products afterwards.
    """

    name = "hir-strength-reduce"
    patterns = (StepIndex, *ROUND_PATTERNS)

    def plan(self, evolution: Evolution, workspace: Workspace) -> None:
        if evolution.loop.children or is_brief(evolution):
            return
        groups: dict[Affine, dict[OpResult, int]] = {}
        for op in ops_in_loop(evolution.loop):
            index = operands_of(op)[-1] if type(op) is hir.ElementAddressOp else None
            if isinstance(index, OpResult) and (affine := evolution.affine(index)):
                distance = affine.first.constant_term
                if affine.step.constant not in (-1, 0, 1):
                    counter = Affine(affine.first - distance, affine.step)
                    groups.setdefault(counter, {})[index] = distance
        dear = [each for each in groups if _cost(groups[each], evolution) >= _CHEAPEST]
        for counter in dear[:_MOST_COUNTERS]:
            StepIndex(evolution, workspace, counter, groups[counter]).apply()


def _cost(indices: dict[OpResult, int], evolution: Evolution) -> int:
    """Of computing them in each iteration, if that takes a product, less the sums that stay."""
    operators: dict[SSAValue, Operator] = {}
    pending: list[SSAValue] = [*indices]
    while pending:
        value = pending.pop()
        if isinstance(value, OpResult) and not (
            evolution.is_invariant(value) or value in operators
        ):
            if (operator := operator_of(value.op)) and operator in _COSTS:
                operators[value] = operator
                pending += operands_of(value.op)
    if {Operator.MUL, Operator.SHL}.isdisjoint(operators.values()):
        return 0
    return sum(_COSTS[each] for each in operators.values()) - (len(indices) - 1)
