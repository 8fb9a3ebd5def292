"""Exact sets of the integers of one width, as runs of unsigned numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from ..dialects.interfaces import Operator
from .folding import NEGATED, unsigned


@dataclass(frozen=True)
class NumberSet:
    width: int
    runs: tuple[range, ...]
    """They rise, and neither touch nor are empty."""

    @staticmethod
    def of(width: int, runs: Iterable[range]) -> NumberSet:
        joined: list[range] = []
        for run in sorted(filter(None, runs), key=lambda run: run.start):
            if joined and run.start <= joined[-1].stop:
                joined[-1] = range(joined[-1].start, max(joined[-1].stop, run.stop))
            else:
                joined.append(run)
        return NumberSet(width, tuple(joined))

    @staticmethod
    def where(comparison: Operator, bound: int, width: int) -> NumberSet:
        """The numbers `x` for which `x comparison bound` holds."""
        if comparison not in (Operator.EQ, Operator.ULT, Operator.ULE, Operator.SLT, Operator.SLE):
            return ~NumberSet.where(NEGATED[comparison], bound, width)
        bias = 1 << width - 1 if comparison in (Operator.SLT, Operator.SLE) else 0
        edge = unsigned(bound + bias, width)
        start = edge if comparison is Operator.EQ else 0
        stop = edge if comparison in (Operator.ULT, Operator.SLT) else edge + 1
        return NumberSet.of(width, [range(start, stop)]).moved(-bias)

    @property
    def count(self) -> int:
        return sum(run.stop - run.start for run in self.runs)

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.runs)

    def __or__(self, other: NumberSet) -> NumberSet:
        return NumberSet.of(self.width, (*self.runs, *other.runs))

    def __invert__(self) -> NumberSet:
        starts = (0, *(run.stop for run in self.runs))
        stops = (*(run.start for run in self.runs), 1 << self.width)
        return NumberSet.of(self.width, map(range, starts, stops))

    def moved(self, by: int) -> NumberSet:
        """Each number plus `by`, wrapped."""
        size, runs = 1 << self.width, list[range]()
        for run in self.runs:
            start = (run.start + by) % size
            stop = start + run.stop - run.start
            runs += (range(start, min(stop, size)), range(stop - size))
        return NumberSet.of(self.width, runs)

    def as_run(self) -> tuple[int, int] | None:
        """Its first number and their count, if it is one run, which may wrap, and is not all."""
        if not self.runs or self.count == 1 << self.width:
            return None
        first, last = self.runs[0], self.runs[-1]
        wraps = len(self.runs) == 2 and first.start == 0 and last.stop == 1 << self.width
        return (last.start, self.count) if wraps or len(self.runs) == 1 else None
