"""Removes moves once every piece has its place, by changing to a register that stayed free.

Assignment had to guess where a piece's neighbours would go. Now they are known: the other ends of
its copies, and the pieces of its own variable that it passes to or from.
"""

from __future__ import annotations

from collections import defaultdict

from .occupancy import Occupancy
from .problem import STEP, WRITE, Problem
from .resolution import Allocation, Borders
from .variables import HINTED, USE_BITS, Piece

_ROUNDS = 2


_Neighbour = tuple[Piece | int, int, float]
"""A piece or a fixed unit; how many units after it another should start; and what that saves."""


def recolour(
    problem: Problem, allocation: Allocation, occupancy: Occupancy, borders: Borders
) -> None:
    neighbours = _copy_neighbours(problem, allocation)
    for found in () if problem.has_lanes else borders.values():
        for _, frequency, before, after in found:
            if before is not None and after is not None:
                neighbours[before].append((after, 0, frequency))
                neighbours[after].append((before, 0, frequency))
    for _ in range(_ROUNDS):
        unsettled = (each for each in neighbours.items() if not _is_settled(*each))
        if not sum(_improve(problem, piece, near, occupancy) for piece, near in unsettled):
            break


def _copy_neighbours(problem: Problem, allocation: Allocation) -> dict[Piece, list[_Neighbour]]:
    neighbours: dict[Piece, list[_Neighbour]] = defaultdict(list)
    for name, variable in enumerate(allocation.variables):
        if variable is None or variable.name != name or not variable.partners:
            continue
        for piece in variable.pieces:
            for use in piece.uses:
                index = use >> USE_BITS
                for partner, offset in variable.partners[index] if use & HINTED else ():
                    other = allocation.variables[partner]
                    place = partner
                    if other is not None:
                        point = index * STEP
                        place = allocation.piece_at(other, point)
                        place = place or allocation.piece_at(other, point + WRITE)
                    if place is not None:
                        frequency = problem.block_of[index].frequency
                        neighbours[piece].append((place, offset, frequency))
    return neighbours


def _is_settled(piece: Piece, neighbours: list[_Neighbour]) -> bool:
    """Whether it needs no move at all, as most do."""
    for place, offset, _ in neighbours:
        unit = place if isinstance(place, int) else place.unit
        if unit is not None and unit + offset != piece.unit:
            return False
    return True


def _improve(
    problem: Problem, piece: Piece, neighbours: list[_Neighbour], occupancy: Occupancy
) -> bool:
    savings: dict[int, float] = defaultdict(float)
    for place, offset, frequency in neighbours:
        unit = place if isinstance(place, int) else place.unit
        if unit is not None and unit + offset in piece.variable.choices.members:
            savings[unit + offset] += frequency
    present = savings.get(piece.unit or 0, 0.0)
    if not (better := [unit for unit, saved in savings.items() if saved > present]):
        return False
    better.sort(key=savings.__getitem__, reverse=True)
    closed = occupancy.clobbered(piece.ranges) | occupancy.unopened
    if problem.precede_prologue(piece.ranges) and not problem.callee_saved >> (piece.unit or 0) & 1:
        closed |= problem.callee_saved
    unit = occupancy.first_free(piece, better, closed)
    if unit is not None:
        occupancy.unassign(piece)
        occupancy.assign(piece, unit)
    return unit is not None
