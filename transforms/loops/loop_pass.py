"""What the loop passes share: a normal form for loops, and the order of work.

A round first plans a change for each of a set of disjoint loops, and only then carries them out
and repairs SSA form, once. So every plan is made on valid IR, and a round takes linear time.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from xdsl.ir import Operation, Region, SSAValue

from ...analysis.cfg import ops_in, successors
from ...analysis.induction import Evolution
from ...analysis.loops import Loop, LoopForest
from ...dialects.interfaces import Inexpressible
from ...ir import ops_of
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import join_edges, pruned_cfg, split_edge
from ..ssa.edit.repair import repair_ssa
from ..ssa.function_pass import FunctionPass

Change = Callable[[], Iterable[Copy]]
"""Changes one loop's edges, and says which values it copied."""

_DEEPEST_NEST = 12
"""Loops with more levels inside them are left alone, which keeps all walks of nests linear."""
_FREE_GROWTH = 1200


def simple_loops(region: Region) -> list[Loop]:
    """Give each loop a preheader and one back edge. Returns those that have, deepest first."""
    if not _may_have_cycle(region):
        return []
    forest = LoopForest(pruned_cfg(region))
    edges = [(loop.preheader, loop.entry_edges, loop.back_edges) for loop in _workable(forest)]
    changed = False
    for preheader, entries, back_edges in edges:
        if len(entries) > 1:
            join_edges(entries)
        elif preheader is None:
            split_edge(entries[0])
        if len(back_edges) > 1:
            join_edges(back_edges)
        changed |= preheader is None or len(back_edges) > 1
    loops = _workable(LoopForest(region) if changed else forest)
    return sorted(loops, key=lambda loop: -loop.depth)


def _may_have_cycle(region: Region) -> bool:
    earlier: set[int] = set()
    for block in region.blocks:
        earlier.add(id(block))
        if not earlier.isdisjoint(map(id, successors(block))):
            return True
    return False


def _workable(forest: LoopForest) -> list[Loop]:
    height: dict[Loop, int] = {}
    for loop in forest.inner_first():
        inside = max((height[child] + 1 for child in loop.children), default=0)
        height[loop] = _DEEPEST_NEST if loop.irreducible else inside
    return [
        loop
        for loop in forest
        if height[loop] < _DEEPEST_NEST
        and all(edge.can_split for edge in (*loop.entry_edges, *loop.back_edges))
    ]


def ops_in_loop(loop: Loop) -> list[Operation]:
    return [op for block in loop.blocks for op in ops_of(block)]


def values_used_after(loop: Loop) -> list[SSAValue]:
    """What the loop defines for ops outside it, apart from the arguments of its exit edges."""
    values: list[SSAValue] = [argument for block in loop.blocks for argument in block.args]
    values += (result for op in ops_in_loop(loop) for result in op.results)
    return [v for v in values if any(use.operation.parent not in loop for use in v.uses)]


class Workspace:
    """One pass's state for one function."""

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.region = function.regions[0]
        self._grown = 0

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.region)

    @cached_property
    def _allowance(self) -> int:
        return _FREE_GROWTH + sum(1 for _ in ops_in(self.region))

    def afford(self, ops: int) -> bool:
        """Charge for new ops, unless the function would grow past twice its size and a bit."""
        if self._grown + ops > self._allowance:
            return False
        self._grown += ops
        return True

    def before_loop(self, evolution: Evolution) -> Builder:
        return self.builder.before(evolution.entry.terminator)


@dataclass(frozen=True)
class LoopPass(FunctionPass):
    rounds: ClassVar[int] = 1
    """How often to look again while something changes."""

    @abstractmethod
    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        """Decide about one loop. This may add and replace ops, but must leave edges alone."""

    def run(self, function: Operation) -> None:
        workspace = Workspace(function)
        for _ in range(self.rounds):
            changes = self._plan_round(workspace)
            if not changes:
                break
            repair_ssa(workspace.region, [copy for change in changes for copy in change()])

    def _plan_round(self, workspace: Workspace) -> list[Change]:
        changes: list[Change] = []
        taken: set[Loop | None] = set()
        for loop in simple_loops(workspace.region):
            if loop not in taken:
                try:
                    change = self.plan(Evolution(loop), workspace)
                except Inexpressible:
                    continue
                if change is None:
                    continue
                changes.append(change)
            taken.add(loop.parent)
        return changes
