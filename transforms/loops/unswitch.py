"""Moving a branch on an invariant condition out of its loop."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, OpResult

from ...analysis.cfg import Edge, successors
from ...analysis.folding import SWAPPED
from ...analysis.heat import Temperature
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...dialects.interfaces import (
    branch_condition,
    effects_of,
    integer_of,
    is_conditional,
    operator_of,
    vocabulary_of,
)
from ...ir import block_of, operands_of, ops_of, successors_of, terminator_of
from ...rewriting import Rewriter
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import replace_with_jump
from ..ssa.edit.ops import hoist_before
from .copying import Copier, branch, is_brief, twin
from .loop_pass import (
    ROUND_PATTERNS,
    Change,
    LoopChange,
    LoopPass,
    Workspace,
    ops_in_loop,
)


@dataclass(eq=False, repr=False)
class UnswitchLoop(LoopChange):
    """Tests a condition before the loop, and keeps a copy of the loop for each outcome."""

    chosen: Operation
    branches: list[Operation]
    """All the loop's branches on the condition of `chosen`."""

    def change(self, rewriter: Rewriter) -> list[Copy]:
        evolution, condition = self.evolution, branch_condition(self.chosen)
        entry, header = evolution.entry, evolution.loop.header
        if not evolution.is_invariant(condition) and isinstance(condition, OpResult):
            hoist_before(condition.op, entry.terminator)
        if not _is_sure_to_run(self.chosen, evolution):  # A branch on poison is undefined.
            if (frozen := vocabulary_of(self.chosen).freeze(condition)) is not None:
                frozen.location = self.chosen.location
                rewriter.insert_before(frozen, entry.terminator)
                condition = frozen.results[0]
        copier = Copier(evolution)
        copy = copier.copy()
        versions = (copy.blocks[header], entry.arguments), (header, entry.arguments)
        branch(entry.source, self.chosen, condition, *versions)
        for op in self.branches:
            replace_with_jump(twin(Edge(op, 0), copy))
            replace_with_jump(Edge(op, 1))
        return copier.finished()


@dataclass(frozen=True)
class UnswitchPass(LoopPass):
    """Test an invariant condition once, and keep a copy of a hot loop for each outcome.

    Run `ssa-licm` first, which puts such conditions outside. `budget` is the largest loop, in ops.
    """

    name = "ssa-unswitch"
    patterns = (UnswitchLoop, *ROUND_PATTERNS)
    rounds = 3

    budget: int = 90

    def suits(self, loop: Loop) -> bool:
        """Only a test that each iteration makes is sure to be worth a copy of the loop."""
        return any(_is_invariant(terminator_of(block), loop) for block in loop.unavoidable)

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        loop = evolution.loop
        if is_brief(evolution) or (size := len(ops_in_loop(loop))) > self.budget:
            return None
        branches = [op for op in map(terminator_of, loop.blocks) if _is_invariant(op, loop)]
        chosen = next(op for op in branches if op.parent in loop.unavoidable)
        # If one outcome leaves the loop, little remains of that copy.
        if any(target not in loop for target in successors_of(chosen)):
            pays = workspace.temperature(loop) is not Temperature.COLD
        else:
            pays = workspace.is_hot(loop)
        if not pays or not workspace.afford(size):
            return None
        decided = [op for op in branches if branch_condition(op) is branch_condition(chosen)]
        return UnswitchLoop(evolution, workspace, chosen, decided)


def _is_sure_to_run(terminator: Operation, evolution: Evolution) -> bool:
    """In the first iteration, before anything can leave the loop or be seen."""
    loop = evolution.loop
    for block in loop.blocks:
        if loop.forest.loop_of(block) is not loop:  # An inner loop may never end.
            return False
        if any(effects_of(op).observable for op in ops_of(block)):
            return False
        if block is terminator.parent:
            return True
        if any(target not in loop for target in successors(block)):
            return False
    return False


def _is_invariant(terminator: Operation, loop: Loop) -> bool:
    """It branches on a condition from outside, or on a comparison of values from there."""
    if (
        not is_conditional(terminator)
        or integer_of(condition := branch_condition(terminator)) is not None
    ):
        return False
    is_comparison = isinstance(condition, OpResult) and operator_of(condition.op) in SWAPPED
    inputs = operands_of(condition.op) if is_comparison else [condition]  # pyright: ignore[reportAttributeAccessIssue]
    return all(block_of(each) not in loop for each in inputs)
