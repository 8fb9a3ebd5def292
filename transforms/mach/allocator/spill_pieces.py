"""Improves the short pieces of spilled variables, on a machine with lanes, once all are placed."""

from __future__ import annotations

from . import Assignment
from .packing import is_spilled
from .problem import STEP
from .ranges import joined, within
from .variables import READS, WRITES, Piece


def tidy_spills(assignment: Assignment) -> None:
    for name, variable in enumerate(assignment.variables):
        if variable is not None and variable.name == name and is_spilled(variable):
            pieces: list[Piece] = []
            for piece in sorted(variable.pieces, key=lambda each: each.start):
                if not (pieces and _extend(assignment, pieces[-1], piece)):
                    pieces.append(piece)
            variable.pieces = pieces
            for piece in filter(_is_only_filled, pieces):
                _move_to_lowest(assignment, piece)


def _extend(assignment: Assignment, piece: Piece, following: Piece) -> bool:
    """Make one piece of two, if the register of either has become free for both."""
    problem, occupancy = assignment.problem, assignment.occupancy
    first, last = piece.start // STEP, (following.end - 1) // STEP
    if problem.block_of[first] is not problem.block_of[last]:
        return False
    if any(each.is_fence for each in problem.code[(piece.end - 1) // STEP : last]):
        return False
    old_ranges, units = piece.ranges, (piece.unit or 0, following.unit or 0)
    occupancy.unassign(piece)
    occupancy.unassign(following)
    piece.ranges = joined(within(piece.variable.ranges, [(piece.start, following.end)]))
    unit = occupancy.first_free(piece, units, occupancy.clobbered(piece.ranges))
    if unit is None:
        piece.ranges = old_ranges
        occupancy.assign(following, units[1])
    else:
        piece.uses += following.uses
    occupancy.assign(piece, units[0] if unit is None else unit)
    return unit is not None


def _is_only_filled(piece: Piece) -> bool:
    """A tuple that is written word by word, to be stored."""
    first, *others = piece.uses
    return bool(others) and not first & READS and all(use & WRITES for use in others)


def _move_to_lowest(assignment: Assignment, piece: Piece) -> None:
    """Such tuples take turns in one register, where the last may have left the same constants."""
    occupancy, old = assignment.occupancy, piece.unit or 0
    occupancy.unassign(piece)
    closed = occupancy.unopened | occupancy.clobbered(piece.ranges)
    unit = occupancy.first_free(piece, piece.variable.choices.units, closed)
    occupancy.assign(piece, old if unit is None else unit)
