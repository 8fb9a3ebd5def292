"""How many units are needed at each point: a bound that no assignment can beat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from .problem import CLOBBER, STEP, WRITE, Problem, Range
from .ranges import within


class Pressure:
    """A constant counts only where it is read, since it can be made again. Sets are bit masks."""

    def __init__(self, problem: Problem, ranges: list[list[Range]]) -> None:
        self.problem, self.ranges = problem, ranges
        self.spans: dict[int, Counter[Range]] = {}
        """For each virtual register, how many of its units are live in which ranges."""
        self.masks: dict[int, int] = {}
        """For each, the units that it may have."""
        for name, choices in enumerate(problem.choices):
            if choices is not None and ranges[name]:
                self.masks[name] = choices.mask
                self.spans[name] = self._spans_of(name, choices.width)
        for index, instruction in enumerate(problem.code):
            for name in problem.constants.keys() & instruction.reads:
                choices = problem.choices[name]
                self.spans[name][index * STEP, index * STEP + CLOBBER] = choices.width  # pyright: ignore

    def _spans_of(self, name: int, width: int) -> Counter[Range]:
        whole = self.ranges[name]
        if name in self.problem.constants:
            return Counter()
        if words := self.problem.words.get(name):
            return Counter(span for word in words for span in within(self.ranges[word], whole))
        return Counter(dict.fromkeys(whole, width))

    def confined_to(self, units: int) -> list[int]:
        """The virtual registers that can be nowhere else."""
        return [name for name, mask in self.masks.items() if not mask & ~units]

    def excess(self, names: Iterable[int], units: int) -> list[int]:
        """By point, how many more units these virtual registers need than `units` has free."""
        problem = self.problem
        changes = [0] * (len(problem.code) * STEP + 1)
        changes[0] = -units.bit_count()
        for name in names:
            for (start, end), count in self.spans[name].items():
                changes[start] += count
                changes[end] -= count
        for unit in range(problem.unit_count):
            for start, end in self.ranges[unit] if units >> unit & 1 else ():
                changes[start] += 1
                changes[end] -= 1
        for index, instruction in enumerate(problem.code):
            if lost := (instruction.clobbers & units).bit_count():
                changes[index * STEP + CLOBBER] += lost
                changes[index * STEP + WRITE] -= lost
        return list(accumulate(changes))
