"""Builds a CFG in SSA form from front to back, and knows what dominates the current point.

Control flows into a `Join` with a value for each slot of a frame. When the join is opened, only
the slots on which its arrivals disagree, or that a loop may change, become block arguments.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.ir import Block, Operation, SSAValue

from ....dialects import hir
from ....dialects.ext import build
from ....dialects.interfaces import branch_of
from ....rewriting import current_rewriter, ssa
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
    source: Block
    scope: Scope
    needs_jump: bool


class Join(ssa.Join[SSAValue | None]):
    def __init__(self) -> None:
        super().__init__()
        self.arrivals: list[_Arrival] = []
        """Those before it was opened."""
        self.is_open = False


class GraphBuilder:
    """Appends to `block`. New blocks follow each other in the order in which they are started."""

    def __init__(self, block: Block, references: References) -> None:
        self.references = references
        self.block: Block | None = block
        """None after a terminator."""
        self.scope = Scope()
        self._last = block
        self._arguments = ssa.NewArguments()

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
        if values:
            branch_of(terminator).set_arguments(terminator, edge, values)

    def jump(self, join: Join, slots: Slots) -> None:
        """The jump itself waits until the join is open, since a lone arrival needs none."""
        assert self.block is not None
        join.incoming[self.block] = slots
        if join.is_open:
            self.add(build.br(join.block))
        else:
            join.arrivals.append(_Arrival(self.block, self.scope, needs_jump=True))
        self.block = None

    def follow(self, terminator: Operation, join: Join, slots: Slots, scope: Scope) -> None:
        """Note that `terminator`, which `scope` dominates, leads to `join.block`."""
        assert terminator.parent is not None
        join.incoming[terminator.parent] = slots
        if not join.is_open:
            join.arrivals.append(_Arrival(terminator.parent, scope, needs_jump=False))

    def open(
        self, join: Join, changing: Collection[int] | None = None, dominator: Scope | None = None
    ) -> Slots:
        """Go on at a join that has been reached, and give its slots.

        Edges may still arrive only if `changing` names the slots in which they may differ, and they
        must come from under `dominator`, which by default is the join itself.
        """
        first, *others = join.arrivals
        slots = [*join.incoming[first.source]]
        if changing is None and not others and first.needs_jump:
            self.block, self.scope = first.source, first.scope
            return slots
        join.is_open, changing = True, changing or ()
        for slot, argument in join.open(self._arguments, changing).items():
            slots[slot] = argument
            if argument.type is hir.REF:
                facts = (self.references.of(value) for _, value in join.values_of(slot))
                known = UNKNOWN if slot in changing else self.references.join(facts)
                self.references.assume(argument, known)
        for arrival in join.arrivals:
            if arrival.needs_jump:
                current_rewriter().append(build.br(join.block), arrival.source)
        scopes = (arrival.scope for arrival in join.arrivals)
        self.start(join.block, dominator or reduce(Scope.common, scopes))
        return slots

    def finish(self) -> None:
        self._arguments.finish()
