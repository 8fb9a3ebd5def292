"""Peeling the first iteration off a loop."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import SSAValue

from ...analysis.induction import Evolution
from ...dialects.interfaces import branch_of, effects_of
from ...ir import operands_of, ops_of, successors_of
from ...rewriting import Rewriter
from ..ssa.edit.cloning import Copy
from .copying import Copier
from .loop_pass import (
    ROUND_PATTERNS,
    Change,
    LoopChange,
    LoopPass,
    Workspace,
    ops_in_loop,
)


class PeelFirstIteration(LoopChange):
    """Puts a copy of the body before the loop."""

    def change(self, rewriter: Rewriter) -> list[Copy]:
        copier = Copier(self.evolution)
        copier.iterations(self.evolution.entry, 1)
        return copier.finished()


@dataclass(frozen=True)
class PeelPass(LoopPass):
    """Run a hot innermost loop's first iteration before the loop, if the rest then get simpler.

    A check that may throw cannot be hoisted. But if its operands are invariant, its copy in the
    first iteration makes it redundant, and value numbering removes it. Likewise, a variable that
    only the first iteration changes becomes invariant. `budget` is the largest loop, in ops.
    """

    name = "ssa-peel"
    patterns = (PeelFirstIteration, *ROUND_PATTERNS)

    budget: int = 120

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if evolution.loop.children or not workspace.is_hot(evolution.loop):
            return None
        size = len(ops_in_loop(evolution.loop))
        pays = size <= self.budget and (_repeats_a_check(evolution) or _settles(evolution))
        if not pays or not workspace.afford(size):
            return None
        return PeelFirstIteration(evolution, workspace)


def _repeats_a_check(evolution: Evolution) -> bool:
    steady: set[SSAValue] = set()
    for block in evolution.loop.blocks:
        for op in ops_of(block) if block in evolution.unavoidable else ():
            effects = effects_of(op)
            inputs = [*operands_of(op)]
            if successors_of(op):
                del inputs[branch_of(op).own_operand_count(op) :]
            if not all(each in steady or evolution.is_invariant(each) for each in inputs):
                continue
            if effects.observable and effects.repeatable:
                return True
            if effects.removable and not effects.allocates:
                steady.update(op.results)
    return False


def _settles(evolution: Evolution) -> bool:
    return any(
        evolution.is_invariant(following)
        and following is not evolution.initial[argument]
        and any(use.operation.parent in evolution.loop for use in argument.uses)
        for argument, following in evolution.next.items()
    )
