"""From `while (c) body` to `if (c) do body while (c)`."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation

from ...analysis.cfg import successors
from ...analysis.induction import Evolution
from ...analysis.trip_count import counter_at, latch_counter
from ...dialects.interfaces import Inexpressible, Operator, is_conditional
from ...ir import ops_of, terminator_of
from ..ssa.edit.cloning import clone_blocks
from ..ssa.edit.edges import redirect
from ..ssa.edit.ops import replace_uses
from ..ssa.edit.repair import repair_ssa
from ..ssa.function_pass import FunctionPass
from .loop_pass import Workspace, simple_loops


@dataclass(frozen=True)
class RotatePass(FunctionPass):
    """Move a loop's test from its top to its bottom, with a copy before the loop as its guard.

    An iteration then takes one branch, and the body is sure to run once the loop is entered, which
    lets loads and divisions be hoisted. `budget` is the largest header, in ops, that is copied.
    """

    name = "ssa-rotate"

    budget: int = 24

    def run(self, function: Operation) -> None:
        workspace = Workspace(function)
        chosen: list[Evolution] = []
        for loop in simple_loops(workspace.region):
            evolution = Evolution(loop)
            if self._pays(evolution):
                chosen.append(evolution)
            with suppress(Inexpressible):
                _merge_increments(evolution, workspace)
        copies = []
        for evolution in chosen:
            header = evolution.loop.header
            copies.append(clone_blocks([header], evolution.entry.source))
            redirect(evolution.entry, copies[-1].blocks[header])
        if copies:
            repair_ssa(workspace.region, copies)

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


def _merge_increments(evolution: Evolution, workspace: Workspace) -> None:
    """Where each path to the back edge steps a counter by itself, step it once after they meet."""
    for argument, following in evolution.next.items():
        if not isinstance(following, BlockArgument) or following.block is evolution.loop.header:
            continue
        induction = evolution.inductions.get(argument)
        if induction and (step := induction.step.constant) and following.block.first_op:
            builder = workspace.builder.before(following.block.first_op)
            replace_uses(following, builder.compute(Operator.ADD, argument, step))
