"""What a loop does to memory, and which of its ops are sure to run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import takewhile

from xdsl.ir import Block, Operation

from ...analysis.aliasing import Aliasing, Location, lazy_aliasing
from ...analysis.cfg import successors
from ...analysis.induction import Evolution
from ...analysis.lazy import lazy
from ...analysis.loops import Loop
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
    aliasing = lazy_aliasing(module)
    for function, loops in found:
        if loops:
            writers_in = cache(_possible_writers)
            yield Workspace(function), [LoopMemory(each, aliasing, writers_in) for each in loops]


class LoopMemory:
    """Each part is worked out from the ops that are in the loop when it is first needed."""

    def __init__(
        self,
        loop: Loop,
        get_aliasing: Callable[[], Aliasing],
        writers_in: Callable[[Block], list[Operation]],
    ) -> None:
        self.loop = loop
        self._get_aliasing = get_aliasing
        self._writers_in = writers_in
        self._queries = 0
        self._written: dict[Hashable, bool] = {}

    @lazy
    def evolution(self) -> Evolution:
        return Evolution(self.loop)

    @property
    def aliasing(self) -> Aliasing:
        """The first use reads the whole program, so it must not come in the midst of an edit."""
        return self._get_aliasing()

    def effects(self, op: Operation) -> Effects:
        return effects_of(op) if CALL[type(op)] is None else self.aliasing.program.effects(op)

    @lazy
    def _effects(self) -> list[tuple[Operation, Effects]]:
        return [(op, self.effects(op)) for block in self.loop.blocks for op in _impure_ops(block)]

    @lazy
    def accesses(self) -> list[Operation]:
        return [op for op, effects in self._effects if effects.reads or effects.writes]

    @lazy
    def writers(self) -> list[Operation]:
        return [op for op, effects in self._effects if effects.writes]

    @property
    def is_observable(self) -> bool:
        return any(effects.observable for _, effects in self._effects)

    @lazy
    def first_blocks(self) -> list[Block]:
        """Those before anything can leave the loop, or an inner loop, which may never end."""
        loop, found = self.loop, list[Block]()
        for block in loop.blocks:
            if loop.forest.loop_of(block) is not loop:
                break
            found.append(block)
            if not loop.block_ids.issuperset(map(id, successors(block))):
                break
        return found

    def is_certain(self, op: Operation) -> bool:
        """Whether an op with effects runs before anything can leave the loop or be seen."""
        return op.parent in self.loop.unavoidable and op in self._early_ops

    @lazy
    def _early_ops(self) -> set[Operation]:
        ops = (op for block in self.first_blocks for op in _impure_ops(block))
        return {*takewhile(lambda op: not self.effects(op).observable, ops)}

    def affords(self, queries: int) -> bool:
        self._queries += queries
        return self._queries <= _MOST_QUERIES

    def leaves_alone_for(self, call: Operation) -> bool:
        """Whether the loop writes nothing that a call reads."""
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
            self._written[key] = self._finds_writer(read)
        return self._written[key]

    def _finds_writer(self, read: Location) -> bool:
        may_supply = self.aliasing.may_supply
        for writers in filter(None, map(self._writers_in, self.loop.blocks)):
            if not self.affords(len(writers)) or any(may_supply(op, read) for op in writers):
                return True
        return False


def _impure_ops(block: Block) -> list[Operation]:
    return [op for op in ops_of(block) if EFFECTS[type(op)] is not PURE or CALL[type(op)]]


def _possible_writers(block: Block) -> list[Operation]:
    """With no regard to what a callee does."""
    return [op for op in ops_of(block) if EFFECTS[type(op)] is not PURE and effects_of(op).writes]
