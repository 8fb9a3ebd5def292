"""What a loop does to memory, and which of its ops are sure to run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cache

from xdsl.ir import Operation

from ...analysis.aliasing import Aliasing, Location
from ...analysis.cfg import successors
from ...analysis.induction import Evolution
from ...analysis.program import Program
from ...dialects.interfaces import CALL, EFFECTS, PURE, Effects, effects_of
from ...ir import ops_of
from ..ssa.function_pass import plain_functions, require_movable_code
from .loop_pass import Workspace, simple_loops

_MOST_QUERIES = 50_000
"""For one loop. Past this everything may alias, which keeps the time linear."""


def loops_with_memory(
    module: Operation, pass_name: str
) -> Iterator[tuple[Workspace, list[LoopMemory]]]:
    """Each function that has loops, with those loops, deepest first."""
    require_movable_code(module, pass_name)
    found = [(function, simple_loops(function.regions[0])) for function in plain_functions(module)]
    aliasing = cache(lambda: Aliasing(Program(module)))  # Many loops raise no question.
    for function, loops in found:
        if loops:
            yield Workspace(function), [LoopMemory(Evolution(each), aliasing) for each in loops]


class LoopMemory:
    def __init__(self, evolution: Evolution, get_aliasing: Callable[[], Aliasing]) -> None:
        self.evolution = evolution
        self._get_aliasing = get_aliasing
        self._queries = 0
        self._is_surveyed = False
        self._written: dict[Hashable, bool] = {}
        self.accesses: list[Operation] = []
        self.writers: list[Operation] = []
        self.is_observable = False
        self.certain: set[Operation] = set()
        """What runs in the first iteration before anything can leave the loop or be seen."""

    @property
    def aliasing(self) -> Aliasing:
        """The first use reads the whole program, so it must not come in the midst of an edit."""
        return self._get_aliasing()

    def effects(self, op: Operation) -> Effects:
        return effects_of(op) if CALL[type(op)] is None else self.aliasing.program.effects(op)

    def survey(self) -> None:
        """Look at the ops that are in the loop now, unless that has been done."""
        if self._is_surveyed:
            return
        self._is_surveyed = True
        loop, is_certain = self.evolution.loop, True
        for block in loop.blocks:
            is_certain &= loop.forest.loop_of(block) is loop  # An inner loop may never end.
            always = block in self.evolution.unavoidable
            for op in ops_of(block):
                if EFFECTS[type(op)] is PURE and CALL[type(op)] is None:
                    continue
                effects = self.effects(op)
                if effects.reads or effects.writes:
                    self.accesses.append(op)
                if effects.writes:
                    self.writers.append(op)
                if effects.observable:
                    self.is_observable, is_certain = True, False
                elif is_certain and always and not effects.speculatable:
                    self.certain.add(op)
            is_certain &= all(target in loop for target in successors(block))

    def affords(self, queries: int) -> bool:
        self._queries += queries
        return self._queries <= _MOST_QUERIES

    def leaves_alone_for(self, call: Operation) -> bool:
        """Whether the loop writes nothing that a call reads."""
        self.survey()
        if not self.affords(len(self.writers)):
            return False
        for writer in self.writers:
            written = None if self.effects(writer).observable else self.aliasing.location(writer)
            if written is None or self.aliasing.may_read(call, written):
                return False
        return True

    def may_change(self, read: Location) -> bool:
        """Whether a load from an invariant location may see what the loop writes."""
        if (key := (read.key, read.tags)) not in self._written:
            self._written[key] = not self.affords(len(self.writers)) or any(
                self.aliasing.may_supply(op, read) for op in self.writers
            )
        return self._written[key]
