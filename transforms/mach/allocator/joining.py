"""Removes copies that recolouring cannot, because a few other pieces are in the way.

One end of a copy takes the other's register, and its holders move to registers that are free. The
change stays if fewer units are then copied. It serves machines whose copies are `affinities`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from . import Assignment
from .problem import Affinity
from .variables import Piece

_MOST_MOVED = 6
_ROUNDS = 2


class Copies:
    """The copies of an assignment, and what they cost."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.problem = assignment, assignment.problem
        self.of: dict[int, list[Affinity]] = defaultdict(list)
        for each in self.problem.affinities:
            if each.first != each.second:
                self.of[each.first].append(each)
                self.of[each.second].append(each)

    def _unit(self, name: int) -> int | None:
        variable = self.assignment.variables[name]
        return name if variable is None else variable.unit

    def remains(self, copy: Affinity) -> bool:
        first, second = self._unit(copy.first), self._unit(copy.second)
        return first is None or second is None or first != second + copy.offset

    def weight(self, copy: Affinity) -> float:
        return copy.width * self.problem.block_of[copy.instruction].frequency

    def cost(self, copies: Iterable[Affinity]) -> float:
        return sum(self.weight(each) for each in copies if self.remains(each))

    def movable(self, name: int) -> Piece | None:
        """A value's only piece, if its register saves no copy."""
        variable = self.assignment.variables[name]
        if variable is None or len(variable.pieces) != 1 or variable.unit is None:
            return None
        return variable.pieces[0] if all(map(self.remains, self.of.get(name, ()))) else None

    def join(self, closed: int) -> None:
        """No piece moves to a `closed` unit."""
        for _ in range(_ROUNDS):
            tried: set[tuple[int, int]] = set()
            has_joined = False
            for copy in sorted(self.problem.affinities, key=self.weight, reverse=True):
                for name in (copy.first, copy.second):
                    unit = self._wanted(copy, name) if self.remains(copy) else None
                    if unit is not None and (name, unit) not in tried:
                        tried.add((name, unit))
                        has_joined |= self._try(copy, name, unit, closed)
            if not has_joined:
                break

    def _wanted(self, copy: Affinity, name: int) -> int | None:
        """Where one end of a copy would have to start."""
        variable = self.assignment.variables[name]
        other = self._unit(copy.second if name == copy.first else copy.first)
        if variable is None or other is None or len(variable.pieces) != 1:
            return None
        unit = other + (copy.offset if name == copy.first else -copy.offset)
        return unit if unit in variable.choices.members else None

    def _try(self, copy: Affinity, name: int, unit: int, closed: int) -> bool:
        occupancy, variable = self.assignment.occupancy, self.assignment.variables[name]
        assert variable is not None
        [piece] = variable.pieces
        if not occupancy.outside(piece, [unit], closed | occupancy.clobbered(piece.ranges)):
            return False
        moved = {piece: piece.unit}
        for owner in occupancy.owners(piece, unit):
            if owner is None or len(moved) > _MOST_MOVED or len(owner.variable.pieces) != 1:
                return False
            if owner is not piece and owner.variable.name in (copy.first, copy.second):
                return False
            moved[owner] = owner.unit
        touched = {each for one in moved for each in self.of[one.variable.name]}
        before = self.cost(touched)
        for each in moved:
            occupancy.unassign(each)
        occupancy.assign(piece, unit)
        others = sorted(list(moved)[1:], key=lambda each: -each.variable.choices.width)
        if all(self._place(each, closed) for each in others) and self.cost(touched) < before:
            return True
        for each in moved:
            if each.unit is not None:
                occupancy.unassign(each)
        for each, old in moved.items():
            occupancy.assign(each, old or 0)
        return False

    def _place(self, piece: Piece, closed: int) -> bool:
        occupancy, name = self.assignment.occupancy, piece.variable.name
        copies = sorted(self.of[name], key=self.weight, reverse=True)
        wanted = [unit for each in copies if (unit := self._wanted(each, name)) is not None]
        units = (*dict.fromkeys(wanted), *piece.variable.choices.units)
        unit = occupancy.first_free(piece, units, closed | occupancy.clobbered(piece.ranges))
        if unit is not None:
            occupancy.assign(piece, unit)
        return unit is not None
