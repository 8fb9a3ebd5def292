"""Who holds each register unit at each point."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from .problem import CLOBBER, STEP, Problem, Range
from .variables import Piece

NEVER = sys.maxsize


class Timeline:
    """One unit's sorted, disjoint ranges. An owner of `None` is the instruction set itself."""

    __slots__ = ("ends", "owners", "starts")

    def __init__(self, fixed: Sequence[Range]) -> None:
        starts, ends = zip(*fixed, strict=True) if fixed else ((), ())
        self.starts: list[int] = [*starts, NEVER]
        self.ends: list[int] = [*ends, NEVER]
        self.owners: list[Piece | None] = [None] * len(self.starts)

    def add(self, ranges: Sequence[Range], owner: Piece) -> None:
        starts, ends, owners = self.starts, self.ends, self.owners
        for start, end in ranges:
            index = bisect_right(ends, start)
            starts.insert(index, start)
            ends.insert(index, end)
            owners.insert(index, owner)

    def owners_within(self, ranges: Sequence[Range]) -> Iterator[Piece | None]:
        starts, ends, owners = self.starts, self.ends, self.owners
        for start, end in ranges:
            index = bisect_right(ends, start)
            while starts[index] < end:
                yield owners[index]
                index += 1

    def remove(self, ranges: Sequence[Range]) -> None:
        """Free ranges, each of which lies within one that was added."""
        starts, ends, owners = self.starts, self.ends, self.owners
        for start, end in ranges:
            index = bisect_right(ends, start)
            if end < ends[index]:
                starts.insert(index + 1, end)
                ends.insert(index + 1, ends[index])
                owners.insert(index + 1, owners[index])
            if starts[index] < start:
                ends[index] = start
            else:
                del starts[index], ends[index], owners[index]


class Occupancy:
    """The timelines of all units. Calls are kept apart, as one list of points for each mask."""

    def __init__(self, problem: Problem, ranges: Sequence[Sequence[Range]]) -> None:
        self.timelines = [*map(Timeline, ranges[: problem.unit_count])]
        self.calls: dict[int, list[int]] = {}
        for index, instruction in enumerate(problem.code):
            if instruction.clobbers:
                self.calls.setdefault(instruction.clobbers, []).append(index * STEP + CLOBBER)
        for points in self.calls.values():
            points.append(NEVER)
        self.unopened = problem.callee_saved
        """A bit for each callee-saved unit that nothing uses yet."""

    def assign(self, piece: Piece, unit: int) -> None:
        piece.unit = piece.variable.unit = unit
        width = piece.variable.choices.width
        if width == 1:
            self.timelines[unit].add(piece.ranges, piece)
        else:
            for part, ranges in enumerate(piece.ranges_by_word(), unit):
                self.timelines[part].add(ranges, piece)
        if self.unopened:
            self.unopened &= ~((1 << width) - 1 << unit)

    def unassign(self, piece: Piece) -> None:
        for part, ranges in enumerate(piece.ranges_by_word(), piece.unit or 0):
            self.timelines[part].remove(ranges)
        piece.unit = None

    def release(self, piece: Piece, ranges: Sequence[Range]) -> None:
        """Free a piece's register over some of its ranges."""
        assert piece.unit is not None
        for part in range(piece.unit, piece.unit + piece.variable.choices.width):
            self.timelines[part].remove(ranges)

    def clobbered(self, ranges: Sequence[Range]) -> int:
        """A bit for each unit that a call clobbers within `ranges`."""
        lost = 0
        for mask, points in self.calls.items():
            for start, end in ranges:
                if points[bisect_left(points, start)] < end:
                    lost |= mask
                    break
        return lost

    def first_free(self, piece: Piece, units: Sequence[int], closed: int) -> int | None:
        """The first of `units` at which a register is free for `piece`, and not `closed`."""
        ranges, timelines = piece.ranges, self.timelines
        if piece.variable.choices.width > 1:
            return self._first_free_tuple(piece, units, closed)
        for unit in units:
            if not closed >> unit & 1:
                timeline = timelines[unit]
                starts, ends = timeline.starts, timeline.ends
                for start, end in ranges:
                    if starts[bisect_right(ends, start)] < end:
                        break
                else:
                    return unit
        return None

    def _first_free_tuple(self, piece: Piece, units: Sequence[int], closed: int) -> int | None:
        span, timelines = (1 << piece.variable.choices.width) - 1, self.timelines
        words = enumerate(piece.ranges_by_word())
        spans = [(word, start, end) for word, ranges in words for start, end in ranges]
        for unit in units:
            if not closed >> unit & span:
                for word, start, end in spans:
                    timeline = timelines[unit + word]
                    if timeline.starts[bisect_right(timeline.ends, start)] < end:
                        break
                else:
                    return unit
        return None

    @staticmethod
    def outside(piece: Piece, units: Iterable[int], closed: int) -> list[int]:
        """Those of `units` at which a register for `piece` has no `closed` unit."""
        span = (1 << piece.variable.choices.width) - 1
        return [unit for unit in units if not closed >> unit & span]

    def owners(self, piece: Piece, unit: int) -> Iterator[Piece | None]:
        """What is in the way of `piece` in the register at `unit`, with repeats."""
        if piece.variable.choices.width == 1:
            return self.timelines[unit].owners_within(piece.ranges)
        timelines = self.timelines[unit : unit + piece.variable.choices.width]
        return chain.from_iterable(map(Timeline.owners_within, timelines, piece.ranges_by_word()))

    def next_busy(self, unit: int, point: int) -> int:
        """The first point from `point` on at which a unit is held or clobbered."""
        timeline = self.timelines[unit]
        busy = timeline.starts[bisect_right(timeline.ends, point)]
        if busy <= point:
            return point
        for mask, points in self.calls.items():
            if mask >> unit & 1 and (call := points[bisect_left(points, point)]) < busy:
                busy = call
        return busy

    def last_busy(self, unit: int, end: int) -> int:
        """The point after the last one before `end` at which a unit is held or clobbered."""
        timeline = self.timelines[unit]
        index = bisect_left(timeline.starts, end)
        busy = timeline.ends[index - 1] if index else 0
        if busy >= end:
            return end
        for mask, points in self.calls.items():
            if mask >> unit & 1 and (index := bisect_left(points, end)):
                busy = max(busy, points[index - 1] + 1)
        return busy
