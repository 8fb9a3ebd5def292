"""What must hold for an op to stay within its memory, and what to say if it does not."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from .quantities import Quantity

NO_LIMIT = Quantity((1 << 63) - 1)


class OutOfBounds(IndexError, ValueError):
    """An index is out of range, as when one array is too short for another."""


@dataclass(frozen=True)
class Complaint:
    op: Operation
    template: str
    """`{0}` and so on name the arrays. `{value}` was found where `{limit}` was the limit."""
    arrays: tuple[SSAValue, ...] = ()
    exception: type[Exception] = ValueError


class Guard(NamedTuple):
    """True if a loop between these runs at all."""

    start: Quantity
    stop: Quantity


@dataclass(frozen=True)
class Lanes:
    """The lanes that a mask leaves on. They lie at `offsets`, or else side by side."""

    mask: SSAValue
    offsets: SSAValue | None = None
    are_packed: bool = False
    """Those that are off take no room."""


@dataclass(frozen=True)
class Requirement:
    """If all guards are true, `0 <= low` and `high < limit`."""

    low: Quantity
    high: Quantity
    limit: Quantity
    complaint: Complaint
    guards: tuple[Guard, ...] = ()
    is_exact: bool = False
    """Instead, `low` and `high` are one quantity, which equals `limit`."""
    lanes: Lanes | None = None
    """Instead, `low` and `high` are where a vector starts, and these must be within `limit`."""

    @property
    def values(self) -> set[SSAValue]:
        sides = (side for guard in self.guards for side in guard)
        return {
            value for part in (self.low, self.high, self.limit, *sides) for value in part.values
        }

    def map(self, change: Callable[[Quantity], Quantity]) -> Requirement:
        low, high, limit = map(change, (self.low, self.high, self.limit))
        guards = tuple(Guard(*map(change, guard)) for guard in self.guards)
        return replace(self, low=low, high=high, limit=limit, guards=guards)


def equal(value: Quantity, wanted: Quantity, complaint: Complaint, *guards: Guard) -> Requirement:
    return Requirement(value, value, wanted, complaint, guards, is_exact=True)


def below(value: Quantity, limit: Quantity, complaint: Complaint, *guards: Guard) -> Requirement:
    return Requirement(value, value, limit, complaint, guards)


def mismatch(op: Operation, first: tuple[SSAValue, int], second: tuple[SSAValue, int]) -> Complaint:
    """Of two dimensions, each given as an array and a number."""
    (array, dimension), (other, others_dimension) = first, second
    template = (
        f"{{0}} has the size {{value}} in dimension {dimension}, "
        f"but {{1}} has {{limit}} in dimension {others_dimension}"
    )
    return Complaint(op, template, (array, other))
