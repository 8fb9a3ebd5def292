"""The points at which each name is live, as sorted and disjoint ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from ....analysis.liveness import solve_liveness
from .problem import CLOBBER, DONE, STEP, WRITE, BasicBlock, Problem, Range

_end = itemgetter(1)


def live_ranges(problem: Problem) -> list[list[Range]]:
    """By name. Only a name that opens or closes at a block's border costs a step there."""
    live_out = _live_out(problem)
    ranges: list[list[Range]] = [[] for _ in problem.choices]
    ends: dict[int, int] = {}
    code = problem.code
    for block, live in zip(reversed(problem.blocks), reversed(live_out), strict=True):
        for name in ends.keys() - live:
            ranges[name].append((block.end, ends.pop(name)))
        for name in live - ends.keys():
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
    for name, end in ends.items():
        ranges[name].append((0, end))
    return [joined(found[::-1]) if len(found) > 1 else found for found in ranges]


def _live_out(problem: Problem) -> list[frozenset[int]]:
    number = {block: index for index, block in enumerate(problem.blocks)}
    summaries = [_summary(problem, block) for block in problem.blocks]
    successors = [[number[successor] for successor in b.successors] for b in problem.blocks]
    return solve_liveness(successors, summaries)[1]


def _summary(problem: Problem, block: BasicBlock) -> tuple[set[int], set[int]]:
    """The names that a block reads before it writes them, and those that it writes."""
    exposed: set[int] = set()
    written: set[int] = set(range(problem.unit_count)) if block.is_landing_pad else set()
    for instruction in problem.code[block.start >> 2 : block.end >> 2]:
        for name in instruction.reads:
            if name not in written:
                exposed.add(name)
        written.update(instruction.writes)
    return exposed, written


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
