"""Fits an assignment into fewer registers, where the greedy one has left gaps between tuples.

A piece that finds no register takes the one whose holders are cheapest to move, whatever their
weights, and they look for another. Each eviction makes a piece dearer to evict again, so the search
leaves a dead end. It gives up after a bounded number of steps, and then nothing has changed.
"""

from __future__ import annotations

from heapq import heappop

from . import Assignment
from .assignment import Assigner
from .occupancy import Occupancy
from .variables import Piece, Variable

_STEPS = 300
_STEPS_FOR_EACH = 6
"""More for each piece that starts without a register."""


def is_spilled(variable: Variable) -> bool:
    """Whether it needs a slot."""
    pieces = variable.pieces
    return variable.cost is None and (len(pieces) != 1 or pieces[0].ranges != variable.ranges)


class Packer(Assigner):
    """Keeps out of the `closed` units. With `unspills`, spilled variables are made whole."""

    def __init__(self, assignment: Assignment, closed: int, unspills: bool = False) -> None:
        problem, variables = assignment.problem, assignment.variables
        super().__init__(problem, variables, Occupancy(problem, assignment.ranges))
        self.assignment, self.closed, self.unspills = assignment, closed, unspills
        self.distinct = [v for name, v in enumerate(variables) if v and v.name == name]
        self.before = assignment.occupancy, [(each.pieces, each.unit) for each in self.distinct]

    def pack(self) -> bool:
        for variable in self.distinct:
            self._start(variable)
        for _ in range(_STEPS + _STEPS_FOR_EACH * len(self.queue)):
            if not self.queue or not self._fit(heappop(self.queue)[-1]):
                break
        for variable in self.distinct:
            variable.pieces = [piece for piece in variable.pieces if piece.unit is not None]
        self.assignment.occupancy = self.occupancy
        if self.queue:
            self.undo()
        return not self.queue

    def undo(self) -> None:
        self.assignment.occupancy, places = self.before
        for variable, place in zip(self.distinct, places, strict=True):
            variable.pieces, variable.unit = place

    def _start(self, variable: Variable) -> None:
        """Its pieces stay where they are, if they may."""
        is_restored = self.unspills and is_spilled(variable)
        old, variable.pieces = variable.pieces, []
        if is_restored:
            return self._enqueue([self._whole(variable, self.assignment.ranges)])
        for each in old:
            piece = Piece(variable, list(each.ranges), list(each.uses))
            piece.words = each.words
            if each.unit is not None and Occupancy.outside(piece, [each.unit], self.closed):
                self.occupancy.assign(piece, each.unit)
            else:
                self._enqueue([piece])

    def _fit(self, piece: Piece) -> bool:
        occupancy, hints = self.occupancy, self._hints(piece)
        closed = self.closed | occupancy.clobbered(piece.ranges)
        preferred = sorted(hints, key=hints.__getitem__, reverse=True)
        units = occupancy.outside(piece, (*preferred, *piece.variable.choices.units), closed)
        unit = occupancy.first_free(piece, units, 0)
        if unit is None and piece.variable.cost is not None and not piece.is_minimal:
            self._split(piece)
            return True
        if unit is None and (unit := self._make_room(piece, units)) is None:
            self._enqueue([piece])
            return False
        occupancy.assign(piece, unit)
        return True

    def _make_room(self, piece: Piece, units: list[int]) -> int | None:
        best: tuple[int, dict[Piece, None]] | None = None
        limit = float("inf")
        for unit in units:
            victims: dict[Piece, None] = {}
            cost = 0.0
            for owner in self.occupancy.owners(piece, unit):
                if owner is None:
                    break
                if owner not in victims:
                    victims[owner] = None
                    cost += owner.variable.choices.width * (1 + owner.evictions)
                    if cost >= limit:
                        break
            else:
                best, limit = (unit, victims), cost
        if best is None:
            return None
        for victim in best[1]:
            self.occupancy.unassign(victim)
            victim.evictions += 1
        piece.evictions += 1
        self._enqueue(best[1])
        return best[0]
