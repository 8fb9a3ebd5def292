"""The points at which each name is live, as sorted and disjoint ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from ....analysis.liveness import solve_liveness
from .problem import CLOBBER, DONE, STEP, WRITE, Problem, Range

_GROUP = 512
_end = itemgetter(1)


def live_ranges(problem: Problem) -> list[list[Range]]:
    """By name. Only a name that starts or ends at a block's border costs a step there."""
    starting, ending = _changes_at_borders(problem)
    ranges: list[list[Range]] = [[] for _ in problem.choices]
    ends: dict[int, int] = {}
    code = problem.code
    for node, block in reversed(list(enumerate(problem.blocks))):
        for name in ending.get(node, ()):
            ends[name] = block.end
        for point in range(block.end - STEP, block.start, -STEP):
            instruction = code[point >> 2]
            for name in instruction.writes:
                start = point if name in instruction.early else point + WRITE
                ranges[name].append((start, ends.pop(name, point + DONE)))
            # A copied or tied name meets its successor, so that the two can be joined seamlessly.
            for _, name in instruction.copies or instruction.ties:
                ends.setdefault(name, point + WRITE)
            for name in instruction.reads:
                if name not in ends:
                    ends[name] = point + CLOBBER
        for name in starting.get(node, ()):
            ranges[name].append((block.start, ends.pop(name)))
        for unit in range(problem.unit_count) if block.is_landing_pad else ():
            if unit in ends:
                ranges[unit].append((block.start, ends.pop(unit)))
    return [joined(found[::-1]) if len(found) > 1 else found for found in ranges]


_ByBlock = dict[int, set[int]]


def _changes_at_borders(problem: Problem) -> tuple[_ByBlock, _ByBlock]:
    """The names live into a block but not out of the one before it, and the other way round.

    Names are solved in groups, so that memory does not grow as live names times blocks.
    """
    number = {block: node for node, block in enumerate(problem.blocks)}
    predecessors: list[list[int]] = [[] for _ in problem.blocks]
    exposed: dict[int, _ByBlock] = defaultdict(lambda: defaultdict(set))
    writes: list[set[int]] = []
    for node, block in enumerate(problem.blocks):
        for successor in block.successors:
            predecessors[number[successor]].append(node)
        written = set(range(problem.unit_count) if block.is_landing_pad else ())
        for instruction in problem.code[block.start >> 2 : block.end >> 2]:
            for name in instruction.reads:
                if name not in written:
                    exposed[name // _GROUP][node].add(name)
            written.update(instruction.writes)
        writes.append(written)
    starting: _ByBlock = defaultdict(set)
    ending: _ByBlock = defaultdict(set)
    nothing, written_by = frozenset[int](), dict(enumerate(writes))
    for group in exposed.values():
        live_in, live_out = solve_liveness(predecessors, group, written_by)
        for node, live in live_in.items():
            if live is not (before := live_out.get(node - 1, nothing)):
                starting[node] |= live - before
        for node, live in live_out.items():
            if live is not (after := live_in.get(node + 1, nothing)):
                ending[node] |= live - after
    return starting, ending


def joined(ranges: Sequence[Range]) -> list[Range]:
    """Sorted ranges, with those that touch or overlap made one."""
    result: list[Range] = []
    for start, end in ranges:
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def covers(ranges: Sequence[Range], point: int) -> bool:
    index = bisect_right(ranges, point, key=_end)
    return index < len(ranges) and ranges[index][0] <= point


def overlap(few: Sequence[Range], many: Sequence[Range]) -> bool:
    for start, end in few:
        index = bisect_right(many, start, key=_end)
        if index < len(many) and many[index][0] < end:
            return True
    return False


def within(ranges: Sequence[Range], bounds: Sequence[Range]) -> list[Range]:
    """The points of `ranges` that are in `bounds`."""
    rest = list(ranges)
    return [part for start, end in reversed(bounds) for part in cut_out(rest, start, end)[::-1]][
        ::-1
    ]


def cut_out(ranges: list[Range], start: int, end: int) -> list[Range]:
    """Remove from `ranges` the points between `start` and `end`, and return those."""
    low = bisect_right(ranges, start, key=_end)
    high = bisect_left(ranges, (end,))
    inside = ranges[low:high]
    if not inside:
        return inside
    kept: list[Range] = []
    if inside[0][0] < start:
        kept.append((inside[0][0], start))
        inside[0] = (start, inside[0][1])
    if inside[-1][1] > end:
        kept.append((end, inside[-1][1]))
        inside[-1] = (inside[-1][0], end)
    ranges[low:high] = kept
    return inside
