"""What the loop passes share: a normal form for loops, and the order of work.

A round first plans a change for each of a set of disjoint loops. Each plan is a pattern. Only then
do they run, and last of all one more pattern repairs SSA form for them all. So every plan is made
on valid IR, and a round takes linear time.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Operation, Region, SSAValue

from ...analysis.cfg import CFG, Edge, edges_into, ops_in, successors
from ...analysis.heat import Heat, Temperature
from ...analysis.induction import Evolution
from ...analysis.lazy import lazy
from ...analysis.loops import Loop, LoopForest, loops_of
from ...dialects.interfaces import Inexpressible, vocabulary_of
from ...ir import block_of, ops_of_blocks, users_of
from ...rewriting import Rewriter
from ...rewriting.planned import PlannedRewrite
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import current_cfg, join_edges, pruned, split_edge
from ..ssa.edit.repair import repair_ssa
from ..ssa.function_pass import FunctionPass

_DEEPEST_NEST = 12
"""Loops with more levels inside them are left alone, which keeps all walks of nests linear."""
_FREE_GROWTH = 1200


@dataclass(eq=False, repr=False)
class NormalizeLoop(PlannedRewrite):
    """Gives a loop a preheader and one back edge, as the analyses of loops expect."""

    is_required = True

    entries: list[Edge]
    back_edges: list[Edge]

    @property
    def root(self) -> Operation:
        return self.back_edges[0].terminator

    def carry_out(self, rewriter: Rewriter) -> None:
        if len(self.entries) > 1:
            join_edges(self.entries)
        elif len(successors(self.entries[0].source)) > 1:
            split_edge(self.entries[0])
        if len(self.back_edges) > 1:
            join_edges(self.back_edges)


def simple_loops(region: Region) -> list[Loop]:
    """Give each loop a preheader and one back edge. Returns those that have, deepest first."""
    if not (cfg := current_cfg(region)).has_cycle:
        return []
    normal, others = pruned(cfg).derived(_sorted_loops)
    if others:
        for plan in [NormalizeLoop(each.entry_edges, each.back_edges) for each in others]:
            plan.apply()
        normal, _ = current_cfg(region).derived(_sorted_loops)
    return list(normal)


def _sorted_loops(cfg: CFG) -> tuple[list[Loop], list[Loop]]:
    """Those in normal form, deepest first, and those that can be brought into it."""
    normal, others = list[Loop](), list[Loop]()
    for loop in _workable(loops_of(cfg)):
        (normal if _is_normal(loop) else others).append(loop)
    return sorted(normal, key=lambda loop: -loop.depth), others


def _is_normal(loop: Loop) -> bool:
    cfg = loop.forest.cfg
    entry, *latches = cfg.preds[loop.node]
    return len(latches) == 1 and entry < loop.node <= latches[0] and len(cfg.succs[entry]) == 1


def _workable(forest: LoopForest) -> list[Loop]:
    height = dict.fromkeys((None, *forest), 0)
    for loop in forest.inner_first():
        if loop.irreducible:
            height[loop] = _DEEPEST_NEST
        height[loop.parent] = max(height[loop.parent], height[loop] + 1)
    return [
        loop
        for loop in forest
        if height[loop] < _DEEPEST_NEST and all(edge.can_split for edge in edges_into(loop.header))
    ]


def ops_in_loop(loop: Loop) -> list[Operation]:
    return ops_of_blocks(loop.blocks)


def values_used_after(loop: Loop) -> list[SSAValue]:
    """What the loop defines for ops outside it, apart from the arguments of its exit edges."""
    values: list[SSAValue] = [argument for block in loop.blocks for argument in block.args]
    values += [result for op in ops_in_loop(loop) for result in op.results]
    inside = loop.block_ids
    used = [value for value in values for user in users_of(value) if id(user.parent) not in inside]
    return [*dict.fromkeys(used)]


def results_of(loop: Loop) -> list[SSAValue]:
    """The same, and those arguments too."""
    passed = (v for edge in loop.exit_edges for v in edge.arguments if block_of(v) in loop)
    return [*dict.fromkeys((*values_used_after(loop), *passed))]


class Workspace:
    """One pass's state for one function."""

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.region = function.regions[0]
        self.copies: list[Copy] = []
        """What the changes so far have left to `RepairAfterLoops`."""
        self._grown = 0
        self._heat: Heat | None = None

    @lazy
    def builder(self) -> Builder:
        return Builder(self.region)

    @lazy
    def _allowance(self) -> int:
        return _FREE_GROWTH + len([*ops_in(self.region)])

    def afford(self, ops: int) -> bool:
        """Charge for new ops, unless the function would grow past twice its size and a bit."""
        if self._grown + ops > self._allowance:
            return False
        self._grown += ops
        return True

    def temperature(self, loop: Loop) -> Temperature:
        """How much the loop is worth growing. Ask while planning, before any edge changes."""
        return self._heat_of(loop).of_loop(loop)

    def is_hot(self, loop: Loop) -> bool:
        """Quicker than `temperature`, which must also tell warm from cold."""
        return self._heat_of(loop).is_hot(loop)

    def _heat_of(self, loop: Loop) -> Heat:
        if self._heat is None or self._heat.cfg is not loop.forest.cfg:
            self._heat = Heat(self.function, loop.forest.cfg)
        return self._heat

    def before_loop(self, evolution: Evolution) -> Builder:
        return self.builder.before(evolution.entry.terminator)


@dataclass(eq=False, repr=False)
class LoopRewrite(PlannedRewrite):
    """A plan for one loop, rooted at the op that ends an iteration."""

    evolution: Evolution
    workspace: Workspace

    @property
    def root(self) -> Operation:
        return self.evolution.back_edge.terminator

    def before_loop(self) -> Builder:
        return self.workspace.before_loop(self.evolution)


class LoopChange(LoopRewrite):
    """A plan that changes a loop's edges. `RepairAfterLoops` must follow it."""

    @abstractmethod
    def change(self, rewriter: Rewriter) -> Iterable[Copy]:
        """Says which values it copied."""

    def carry_out(self, rewriter: Rewriter) -> None:
        # A dialect that cannot make a jump must say so before the first edge has changed.
        vocabulary_of(self.root).jump(self.evolution.loop.header).drop_all_references()
        self.workspace.copies += self.change(rewriter)


@dataclass(eq=False, repr=False)
class CallLoopChange(LoopChange):
    """Runs a plan that was given as a function."""

    function: Callable[[], Iterable[Copy]]

    def change(self, rewriter: Rewriter) -> Iterable[Copy]:
        rewriter.has_done_action = True  # It may edit with xDSL's own methods.
        return self.function()


Change = LoopChange | Callable[[], Iterable[Copy]]
"""A pattern, or a function that does what its `change` would."""


@dataclass(eq=False, repr=False)
class RepairAfterLoops(PlannedRewrite):
    """Restores SSA form for all that a round has copied, and erases the blocks that it cut off."""

    is_required = True

    workspace: Workspace

    @property
    def root(self) -> Operation:
        return self.workspace.function

    def carry_out(self, rewriter: Rewriter) -> None:
        repair_ssa(self.workspace.region, self.workspace.copies)
        self.workspace.copies.clear()


def run_round(changes: Iterable[LoopChange], workspace: Workspace) -> bool:
    """Carry out plans, all of which are made already. Says whether anything changed."""
    changed = False
    for change in changes:
        changed |= change.apply()
    if changed:
        RepairAfterLoops(workspace).apply()
    return changed


ROUND_PATTERNS = (NormalizeLoop, RepairAfterLoops)
"""What each round needs besides its changes."""


class LoopPass(FunctionPass):
    moves_code = True
    patterns = (CallLoopChange, *ROUND_PATTERNS)
    rounds: ClassVar[int] = 1
    """How often to look again while something changes."""

    @abstractmethod
    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        """Decide about one loop. This may add and replace ops, but must leave edges alone."""

    def suits(self, loop: Loop) -> bool:
        """A quick test, which spares most loops an `Evolution` and a call of `plan`."""
        return True

    def run(self, function: Operation) -> None:
        workspace = Workspace(function)
        for _ in range(self.rounds):
            if not run_round(self.plan_round(workspace), workspace):
                break

    def plan_round(self, workspace: Workspace) -> list[LoopChange]:
        changes: list[LoopChange] = []
        taken: set[Loop | None] = set()
        for loop in simple_loops(workspace.region):
            if loop not in taken:
                if (change := self._plan_pattern(loop, workspace)) is None:
                    continue
                changes.append(change)
            taken.add(loop.parent)
        return changes

    def _plan_pattern(self, loop: Loop, workspace: Workspace) -> LoopChange | None:
        if not self.suits(loop):
            return None
        evolution = Evolution(loop)
        try:
            change = self.plan(evolution, workspace)
        except Inexpressible:
            return None
        if change is None or isinstance(change, LoopChange):
            return change
        return CallLoopChange(evolution, workspace, change)
