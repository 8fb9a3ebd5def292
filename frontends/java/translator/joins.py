"""Builds a CFG in SSA form from front to back, and knows what dominates the current point.

Control flows into a `Join` with a value for each slot of a frame. When the join is opened, only
the slots on which its arrivals disagree, or that a loop may change, become block arguments.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce

from xdsl.ir import Block, Operation, SSAValue

from ....dialects import hir
from ....dialects.ext import build
from ....dialects.interfaces import branch_of
from ....ir import successors_of
from ....rewriting import current_rewriter
from .references import UNKNOWN, References

Slots = list[SSAValue | None]


class Scope:
    """A node of the dominator tree. Its skip pointer makes a walk up the tree logarithmic."""

    __slots__ = ("depth", "parent", "skip")

    def __init__(self, parent: Scope | None = None) -> None:
        self.parent: Scope = parent or self
        self.depth: int = parent.depth + 1 if parent else 0
        self.skip: Scope = self.parent
        if (
            parent
            and parent.depth - parent.skip.depth == parent.skip.depth - parent.skip.skip.depth
        ):
            self.skip = parent.skip.skip

    def _above(self, depth: int) -> Scope:
        scope = self
        while scope.depth > depth:
            scope = scope.skip if scope.skip.depth >= depth else scope.parent
        return scope

    def dominates(self, other: Scope) -> bool:
        return other._above(self.depth) is self

    def common(self, other: Scope) -> Scope:
        first, second = self._above(other.depth), other._above(self.depth)
        while first is not second:
            if first.skip is second.skip:
                first, second = first.parent, second.parent
            else:
                first, second = first.skip, second.skip
        return first


@dataclass
class _Arrival:
    source: Block | Operation
    """A block that still needs its jump, or a terminator."""
    edge: int
    slots: Slots
    scope: Scope


@dataclass(eq=False)
class Join:
    block: Block = field(default_factory=Block)
    arrivals: list[_Arrival] = field(default_factory=list[_Arrival])
    parameters: list[int] | None = None
    """Once it is open, the slots that are its block's arguments."""


class GraphBuilder:
    """Appends to `block`. New blocks follow each other in the order in which they are started."""

    def __init__(self, block: Block, references: References) -> None:
        self.references = references
        self.block: Block | None = block
        """None after a terminator."""
        self.scope = Scope()
        self._last = block
        self._arguments: dict[Operation, dict[int, Sequence[SSAValue]]] = {}

    def add(self, op: Operation) -> Operation:
        assert self.block is not None
        current_rewriter().append(op, self.block)
        return op

    def end(self, terminator: Operation) -> Operation:
        self.add(terminator)
        self.block = None
        return terminator

    def place(self, block: Block) -> None:
        assert self._last.parent is not None
        self._last.parent.insert_block_after(block, self._last)
        self._last = block

    def start(self, block: Block, dominator: Scope) -> None:
        self.place(block)
        self.block, self.scope = block, Scope(dominator)

    def pass_along(self, terminator: Operation, edge: int, values: Sequence[SSAValue]) -> None:
        """Have `finish` give an edge its arguments."""
        if values:
            self._arguments.setdefault(terminator, {})[edge] = values

    def jump(self, join: Join, slots: Slots) -> None:
        assert self.block is not None
        self._arrive(join, _Arrival(self.block, 0, slots, self.scope))
        self.block = None

    def follow(
        self, terminator: Operation, edge: int, join: Join, slots: Slots, scope: Scope
    ) -> None:
        """Note that an edge of `terminator`, which `scope` dominates, leads to `join.block`."""
        self._arrive(join, _Arrival(terminator, edge, slots, scope))

    def _arrive(self, join: Join, arrival: _Arrival) -> None:
        if join.parameters is None:
            join.arrivals.append(arrival)
            return
        values = [value for slot in join.parameters if (value := arrival.slots[slot]) is not None]
        if isinstance(arrival.source, Block):
            current_rewriter().append(build.br(join.block, values), arrival.source)
        else:
            self.pass_along(arrival.source, arrival.edge, values)

    def open(
        self, join: Join, changing: Collection[int] | None = None, dominator: Scope | None = None
    ) -> Slots:
        """Go on at a join that has been reached, and give its slots.

        Edges may still arrive only if `changing` names the slots in which they may differ, and they
        must come from under `dominator`, which by default is the join itself.
        """
        first, *others = arrivals = join.arrivals
        slots = [*first.slots]
        if changing is None and not others and isinstance(first.source, Block):
            self.block, self.scope = first.source, first.scope
            return slots
        join.parameters = []
        for slot, value in enumerate(slots):
            may_change = changing is not None and slot in changing
            if value is not None and (
                may_change or any(a.slots[slot] is not value for a in others)
            ):
                slots[slot] = parameter = join.block.insert_arg(value.type, len(join.parameters))
                join.parameters.append(slot)
                if value.type is hir.REF:
                    sources = (arrival.slots[slot] or value for arrival in arrivals)
                    known = self.references.join(map(self.references.of, sources))
                    self.references.assume(parameter, UNKNOWN if may_change else known)
        for arrival in arrivals:
            self._arrive(join, arrival)
        self.start(join.block, dominator or reduce(Scope.common, (a.scope for a in arrivals)))
        return slots

    def finish(self) -> None:
        for op, given in self._arguments.items():
            edges = range(len(successors_of(op)))
            branch_of(op).set_all_arguments(op, [given.get(edge, ()) for edge in edges])
        self._arguments.clear()
