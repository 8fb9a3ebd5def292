"""From `while (c) body` to `if (c) do body while (c)`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation, SSAValue

from ...analysis.cfg import successors
from ...analysis.induction import Evolution
from ...analysis.trip_count import counter_at, latch_counter
from ...dialects.interfaces import Operator, is_conditional
from ...ir import ops_of, terminator_of
from ...rewriting import Rewriter
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import redirect
from ..ssa.function_pass import FunctionPass
from .loop_pass import ROUND_PATTERNS, LoopChange, LoopRewrite, Workspace, run_round, simple_loops


class RotateLoop(LoopChange):
    """Enters the loop through a copy of its header, which leaves the original as its last block."""

    def change(self, rewriter: Rewriter) -> list[Copy]:
        header, entry = self.evolution.loop.header, self.evolution.entry
        copy = clone_blocks([header], entry.source)
        redirect(entry, copy.blocks[header])
        return [copy]


@dataclass(eq=False, repr=False)
class MergeIncrements(LoopRewrite):
    """Where each path to the back edge steps a counter by itself, steps it once after they meet."""

    counter: SSAValue
    merged: BlockArgument

    def carry_out(self, rewriter: Rewriter) -> None:
        induction = self.evolution.inductions.get(self.counter)
        if induction and (step := induction.step.constant) and self.merged.block.first_op:
            builder = self.workspace.builder.before(self.merged.block.first_op)
            stepped = builder.compute(Operator.ADD, self.counter, step)
            rewriter.replace_all_uses_with(self.merged, stepped)


@dataclass(frozen=True)
class RotatePass(FunctionPass):
    """Move a loop's test from its top to its bottom, with a copy before the loop as its guard.

    An iteration then takes one branch, and the body is sure to run once the loop is entered, which
    lets loads and divisions be hoisted. `budget` is the largest header, in ops, that is copied.
    """

    name = "ssa-rotate"
    moves_code = True
    patterns = (RotateLoop, MergeIncrements, *ROUND_PATTERNS)

    budget: int = 24

    def run(self, function: Operation) -> None:
        workspace = Workspace(function)
        rotations: list[RotateLoop] = []
        for loop in simple_loops(workspace.region):
            evolution = Evolution(loop)
            if self._pays(evolution):
                rotations.append(RotateLoop(evolution, workspace))
            for argument, following in evolution.next.items():
                if isinstance(following, BlockArgument) and following.block is not loop.header:
                    MergeIncrements(evolution, workspace, argument, following).apply()
        run_round(rotations, workspace)

    def _pays(self, evolution: Evolution) -> bool:
        loop = evolution.loop
        header, latch = loop.header, evolution.back_edge.source
        exits = [any(to not in loop for to in successors(block)) for block in (header, latch)]
        if header is latch or not exits[0] or not is_conditional(terminator_of(header)):
            return False
        if len(ops_of(header)) > self.budget:
            return False
        if exits[1] and is_conditional(terminator_of(latch)):
            return latch_counter(evolution) is None and counter_at(evolution, header) is not None
        return True
