"""Removes moves once every piece has its place, by changing to a register that stayed free.

Assignment had to guess where a piece's neighbours would go. Now they are known: the other ends of
its copies, and the pieces of its own variable that it passes to or from.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .occupancy import Occupancy
from .problem import STEP, WRITE, Problem
from .resolution import Allocation, Borders
from .variables import HINTED, USE_BITS, Piece

_ROUNDS = 2


class _Neighbour(NamedTuple):
    """A move is saved if a piece starts `offset` units after `place`, a piece or a fixed unit."""

    place: Piece | int
    offset: int
    frequency: float


def recolour(
    problem: Problem, allocation: Allocation, occupancy: Occupancy, borders: Borders
) -> None:
    neighbours = _copy_neighbours(problem, allocation)
    for found in () if problem.has_lanes else borders.values():
        for _, frequency, before, after in found:
            if before is not None and after is not None:
                neighbours[before].append(_Neighbour(after, 0, frequency))
                neighbours[after].append(_Neighbour(before, 0, frequency))
    for _ in range(_ROUNDS):
        if not sum(_improve(problem, piece, near, occupancy) for piece, near in neighbours.items()):
            break


def _copy_neighbours(problem: Problem, allocation: Allocation) -> dict[Piece, list[_Neighbour]]:
    neighbours: dict[Piece, list[_Neighbour]] = defaultdict(list)
    for name, variable in enumerate(allocation.variables):
        if variable is None or variable.name != name or not variable.partners:
            continue
        for piece in variable.pieces:
            for index in (use >> USE_BITS for use in piece.uses if use & HINTED):
                for partner, offset in variable.partners[index]:
                    other = allocation.variables[partner]
                    place = partner
                    if other is not None:
                        point = index * STEP
                        place = allocation.piece_at(other, point)
                        place = place or allocation.piece_at(other, point + WRITE)
                    if place is not None:
                        frequency = problem.block_of[index].frequency
                        neighbours[piece].append(_Neighbour(place, offset, frequency))
    return neighbours


def _improve(
    problem: Problem, piece: Piece, neighbours: list[_Neighbour], occupancy: Occupancy
) -> bool:
    savings: dict[int, float] = defaultdict(float)
    for place, offset, frequency in neighbours:
        unit = place if isinstance(place, int) else place.unit
        if unit is not None and unit + offset in piece.variable.choices.members:
            savings[unit + offset] += frequency
    present = savings.get(piece.unit or 0, 0.0)
    better = sorted((u for u in savings if savings[u] > present), key=lambda u: -savings[u])
    if not better:
        return False
    closed = occupancy.clobbered(piece.ranges) | occupancy.unopened
    if problem.precede_prologue(piece.ranges) and not problem.callee_saved >> (piece.unit or 0) & 1:
        closed |= problem.callee_saved
    unit = occupancy.first_free(piece, better, closed)
    if unit is not None:
        occupancy.unassign(piece)
        occupancy.assign(piece, unit)
    return unit is not None
