"""The points at which each name is live, as sorted and disjoint ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from operator import itemgetter

from ....analysis.machine_code import solve_masks
from .problem import CLOBBER, DONE, STEP, WRITE, Problem, Range

_GROUP = 1024
_end = itemgetter(1)


def live_ranges(problem: Problem) -> list[list[Range]]:
    """By name. Only a name that starts or ends at a block's border costs a step there."""
    starting, ending = _changes_at_borders(problem)
    ranges: list[list[Range]] = [[] for _ in problem.choices]
    ends: dict[int, int] = {}
    code = problem.code
    for node in reversed(range(len(problem.blocks))):
        block = problem.blocks[node]
        for name in ending.get(node, ()):
            ends[name] = block.end
        for point in range(block.end - STEP, block.start, -STEP):
            instruction = code[point >> 2]
            for name in instruction.writes:
                start = point if name in instruction.early else point + WRITE
                ranges[name].append((start, ends.pop(name, point + DONE)))
            # A copied or tied name meets its successor, so that the two can be joined seamlessly.
            for _, name in instruction.copies or instruction.ties:
                if name not in ends:
                    ends[name] = point + WRITE
            for name in instruction.reads:
                if name not in ends:
                    ends[name] = point + CLOBBER
        for name in starting.get(node, ()):
            ranges[name].append((block.start, ends.pop(name)))
        for unit in range(problem.unit_count) if block.is_landing_pad else ():
            if unit in ends:
                ranges[unit].append((block.start, ends.pop(unit)))
    return [joined(found[::-1]) if len(found) > 1 else found for found in ranges]


_Lists = dict[int, list[int]]


def _readers_and_writers(problem: Problem) -> tuple[_Lists, _Lists]:
    """By name, the blocks that read it before they write it, and the blocks that write it."""
    readers: _Lists = defaultdict(list)
    writers: _Lists = defaultdict(list)
    last_writer = [-1] * len(problem.choices)
    for node, block in enumerate(problem.blocks):
        for unit in range(problem.unit_count) if block.is_landing_pad else ():
            last_writer[unit] = node
            writers[unit].append(node)
        for instruction in problem.code[(block.start >> 2) + 1 : block.end >> 2]:
            for name in instruction.reads:
                if last_writer[name] != node:
                    readers[name].append(node)
            for name in instruction.writes:
                last_writer[name] = node
                writers[name].append(node)
    return readers, writers


def _changes_at_borders(problem: Problem) -> tuple[_Lists, _Lists]:
    """The names live into a block but not out of the one before it, and the other way round.

    Names are solved in groups, so that memory does not grow as live names times blocks.
    """
    number = dict(zip(problem.blocks, count()))
    predecessors: list[list[int]] = [[] for _ in problem.blocks]
    for node, block in enumerate(problem.blocks):
        for successor in block.successors:
            predecessors[number[successor]].append(node)
    readers, writers = _readers_and_writers(problem)
    starting: _Lists = defaultdict(list)
    ending: _Lists = defaultdict(list)
    crossing = [*readers]
    for first in range(0, len(crossing), _GROUP):
        names = crossing[first : first + _GROUP]
        exposed, written = (_masks(names, each, len(number)) for each in (readers, writers))
        live_in, live_out = solve_masks(predecessors, exposed, written)
        _add_differences(starting, names, live_in, [0, *live_out])
        _add_differences(ending, names, live_out, [*live_in[1:], 0])
    return starting, ending


def _masks(names: list[int], blocks: _Lists, block_count: int) -> list[int]:
    """By block, a bit for each of `names` that lists it."""
    masks = [0] * block_count
    for position, name in enumerate(names):
        bit = 1 << position
        for node in blocks[name]:
            masks[node] |= bit
    return masks


def _add_differences(found: _Lists, names: list[int], masks: list[int], others: list[int]) -> None:
    """Add to each block the names that are in its mask, but not in its other one."""
    for node in compress(count(), masks):
        left = masks[node] & ~others[node]
        while left:
            position = left.bit_length() - 1
            found[node].append(names[position])
            left ^= 1 << position


def joined(ranges: Sequence[Range]) -> list[Range]:
    """Sorted ranges, with those that touch or overlap made one."""
    result: list[Range] = []
    first = last = -1
    for each in ranges:
        start, end = each
        if start > last:
            result.append(each)
            first, last = each
        elif end > last:
            result[-1], last = (first, end), end
    return result


def length_of(ranges: Sequence[Range]) -> int:
    length = 0
    for start, end in ranges:
        length += end - start
    return length


def covers(ranges: Sequence[Range], point: int) -> bool:
    index = bisect_right(ranges, point, key=_end)
    return index < len(ranges) and ranges[index][0] <= point


def runs_through(ranges: Sequence[Range], point: int) -> bool:
    """Whether one range covers a point and the one before it."""
    index = bisect_right(ranges, point, key=_end)
    return index < len(ranges) and ranges[index][0] < point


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
