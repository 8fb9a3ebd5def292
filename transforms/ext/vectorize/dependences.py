"""Whether a loop's accesses may run op by op, for several iterations at once.

An access then runs for later iterations before those after it have run for earlier ones. On one
path that can be decided now, and limits the lanes. Two paths are checked before the loop.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from .accesses import Access, Path
from .body import Obstacle

MOST_LANES = 32
_MOST_CHECKS = 12

MayAlias = Callable[[Access, Access], bool]
"""Whether the order of a store and another access may matter, from one iteration to any other."""


class Pair(NamedTuple):
    """Two accesses, in the order that the vector loop makes them."""

    first: Access
    second: Access

    def forbidden(self, lanes: int) -> range:
        """How far the second's path must not be ahead of the first's, if they have one stride."""
        first, second = self
        assert first.path is not None
        least = 1 if first.position < second.position else 0
        reaches = (least * first.path.stride, (lanes - 1) * first.path.stride)
        gap = first.offset - second.offset
        return range(gap + min(reaches) - second.size + 1, gap + max(reaches) + first.size)


@dataclass
class Dependences:
    most_lanes: int = MOST_LANES
    checks: dict[tuple[Path, Path], list[Pair]] = field(default_factory=dict)
    """For paths that may meet."""


def move_together(first: Path, second: Path) -> bool:
    """Then only their distance matters, and it is the same in each iteration."""
    return first.stride == second.stride != 0


def dependences_of(
    accesses: Collection[Access], cells: Collection[Pair], may_alias: MayAlias
) -> Dependences:
    """`cells` are the load and the store of each value that the loop keeps in memory."""
    found = Dependences()
    for first, second in combinations(sorted(accesses, key=lambda each: each.turn), 2):
        pair, (store, other) = Pair(first, second), (first, second)[:: 1 if first.is_store else -1]
        if not store.is_store or first.group is second.group or pair in cells:
            continue
        if first.path == second.path:
            while found.most_lanes > 1 and 0 in pair.forbidden(found.most_lanes):
                found.most_lanes //= 2
            if found.most_lanes == 1:
                raise Obstacle("an iteration depends on the one before it through memory")
        elif may_alias(store, other):
            if first.path is None or second.path is None:
                raise Obstacle("a store may change what is read at an irregular address")
            known = found.checks.get((second.path, first.path))
            (known or found.checks.setdefault((first.path, second.path), [])).append(pair)
    if len(found.checks) > _MOST_CHECKS:
        raise Obstacle(
            f"{len(found.checks)} pairs of arrays may overlap, and we check at most {_MOST_CHECKS}"
        )
    return found
