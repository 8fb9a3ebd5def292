"""The cases of a switch, grouped into ranges and jump tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from xdsl.ir import Block

_FEWEST_IN_TABLE = 5
"""With fewer ranges, comparisons are quicker than a table."""
_ENTRIES_PER_CASE = 6
"""A table may hold this many entries for each value that has a case."""


@dataclass(slots=True)
class Case:
    target: Block
    chance: float


@dataclass(slots=True)
class Cluster:
    """The values from `low` to `high`, with a target for each or one for all."""

    low: int
    high: int
    targets: Sequence[Block]
    cases: Sequence[Case]
    chance: float = field(init=False)

    def __post_init__(self) -> None:
        self.chance = sum([case.chance for case in self.cases])

    @property
    def is_table(self) -> bool:
        return len(self.targets) > 1


def clusters(cases: Mapping[int, Case], default: Block | None) -> list[Cluster]:
    """In rising order. What they leave out goes to `default`, or never occurs."""
    ranges = ranges_of(cases)
    found: list[Cluster] = []
    start = 0
    while start < len(ranges):
        end = _dense_end(ranges, start)
        if end - start < _FEWEST_IN_TABLE:
            found.append(ranges[start])
            start += 1
            continue
        low, high = ranges[start].low, ranges[end - 1].high
        filler = default or cases[low].target
        table = [cases[at].target if at in cases else filler for at in range(low, high + 1)]
        found.append(Cluster(low, high, table, [x for r in ranges[start:end] for x in r.cases]))
        start = end
    return found


def padded(table: Cluster, filler: Block, most: int | None, room: int) -> Cluster:
    """With up to `room` more entries at each end, so that it starts at 0 and ends at `most`."""
    if 0 < table.low <= room:
        table = replace(table, low=0, targets=[*[filler] * table.low, *table.targets])
    if most is not None and table.low == 0 and (missing := most - table.high) <= room:
        table = replace(table, high=most, targets=[*table.targets, *[filler] * missing])
    return table


def ranges_of(cases: Mapping[int, Case]) -> list[Cluster]:
    """The same as `clusters`, without tables."""
    runs: list[list[int]] = []
    for value in sorted(cases):
        if value - 1 in cases and cases[value - 1].target is cases[value].target:
            runs[-1].append(value)
        else:
            runs.append([value])
    return [
        Cluster(run[0], run[-1], [cases[run[0]].target], [cases[value] for value in run])
        for run in runs
    ]


def _dense_end(ranges: Sequence[Cluster], start: int) -> int:
    """The end of the ranges from `start` that would fill a table well."""
    covered = 0
    for end in range(start, len(ranges)):
        covered += ranges[end].high - ranges[end].low + 1
        entries = ranges[end].high - ranges[start].low + 1
        if entries > _ENTRIES_PER_CASE * (covered + _FEWEST_IN_TABLE):
            return end
    return len(ranges)
