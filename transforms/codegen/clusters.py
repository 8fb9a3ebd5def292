"""The cases of a switch, grouped into ranges and jump tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import Block

_FEWEST_IN_TABLE = 5
"""With fewer ranges, comparisons are quicker than a table."""
_ENTRIES_PER_CASE = 6
"""A table may hold this many entries for each value that has a case."""


class Cluster(NamedTuple):
    """The values from `low` to `high`, with a target for each or one for all."""

    low: int
    high: int
    targets: Sequence[Block]


def clusters(cases: Mapping[int, Block], default: Block) -> list[Cluster]:
    """In rising order. What they leave out goes to `default`."""
    ranges = _ranges({value: block for value, block in cases.items() if block is not default})
    found: list[Cluster] = []
    start = 0
    while start < len(ranges):
        end = _dense_end(ranges, start)
        if end - start < _FEWEST_IN_TABLE:
            found.append(ranges[start])
            start += 1
            continue
        low, high = ranges[start].low, ranges[end - 1].high
        table = [cases.get(value, default) for value in range(low, high + 1)]
        found.append(Cluster(low, high, table))
        start = end
    return found


def _ranges(cases: Mapping[int, Block]) -> list[Cluster]:
    ranges: list[Cluster] = []
    for value in sorted(cases):
        if ranges and ranges[-1].high == value - 1 and ranges[-1].targets[0] is cases[value]:
            ranges[-1] = Cluster(ranges[-1].low, value, ranges[-1].targets)
        else:
            ranges.append(Cluster(value, value, [cases[value]]))
    return ranges


def _dense_end(ranges: Sequence[Cluster], start: int) -> int:
    """The end of the ranges from `start` that would fill a table well."""
    covered = 0
    for end in range(start, len(ranges)):
        covered += ranges[end].high - ranges[end].low + 1
        entries = ranges[end].high - ranges[start].low + 1
        if entries > _ENTRIES_PER_CASE * (covered + _FEWEST_IN_TABLE):
            return end
    return len(ranges)
