"""Variables: virtual registers joined across copies, and the pieces into which they are cut.

Two names become one variable if a copy or a tie relates them and they are never live together.
The hottest copies are tried first. A join that proves too eager is undone by splitting.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import NamedTuple

from .problem import CLOBBER, STEP, Choices, Problem, Range
from .ranges import cut_out, joined, overlap

# A use is its instruction's number above these bits, so that a sorted list can be bisected.
READS, WRITES, OPTIONAL, HINTED = 1, 2, 4, 8
USE_BITS = 4


def span_of(use: int) -> Range:
    """The points for which a use holds its register. After a read, a call may clobber it."""
    point = (use >> USE_BITS) * STEP
    return point, point + (STEP if use & (WRITES | OPTIONAL) else CLOBBER)


class Partner(NamedTuple):
    """The other end of a copy. It is saved if this end starts `offset` units after that one."""

    name: int
    offset: int


class Variable:
    """A value, which is in its spill slot wherever none of its pieces has a register."""

    __slots__ = ("choices", "cost", "name", "partners", "pieces", "ranges", "unit", "uses")

    def __init__(self, name: int, choices: Choices, ranges: list[Range], cost: int | None) -> None:
        self.name = name
        self.choices = choices
        self.ranges = ranges
        self.cost = cost
        """The instructions that compute it again, if it is a constant and so needs no slot."""
        self.uses: list[int] = []
        self.partners: dict[int, list[Partner]] = {}
        """By instruction."""
        self.pieces: list[Piece] = []
        self.unit: int | None = None
        """Where a piece was last put."""


class Piece:
    """A part of a variable's life that gets one register, or none."""

    __slots__ = (
        "cuts",
        "evictions",
        "is_deferred",
        "ranges",
        "unit",
        "uses",
        "variable",
        "weight",
        "words",
    )

    def __init__(self, variable: Variable, ranges: list[Range], uses: list[int]) -> None:
        self.variable = variable
        self.ranges = ranges
        self.uses = uses
        self.words: list[list[Range]] | None = None
        """While a tuple is whole, the ranges of each word. A spill would move them all."""
        self.unit: int | None = None
        self.weight = 0.0
        """What its register is worth for each point. It may evict only lighter pieces."""
        self.evictions = 0
        self.cuts = 0
        self.is_deferred = False
        variable.pieces.append(self)

    @property
    def start(self) -> int:
        return self.ranges[0][0]

    @property
    def end(self) -> int:
        return self.ranges[-1][1]

    @property
    def is_minimal(self) -> bool:
        """It lies within one instruction, and covers no more than that needs."""
        if len(self.uses) != 1:
            return False
        start, end = span_of(self.uses[0])
        return start <= self.ranges[0][0] and self.ranges[-1][1] <= end

    def ranges_by_word(self) -> list[list[Range]]:
        return self.words or [self.ranges] * self.variable.choices.width

    def uses_between(self, start: int, end: int) -> slice:
        """The uses by the instructions that begin in a range."""
        low = bisect_left(self.uses, (start + STEP - 1) // STEP << USE_BITS)
        return slice(low, bisect_left(self.uses, (end + STEP - 1) // STEP << USE_BITS, low))

    def take(self, start: int, end: int) -> Piece:
        """Move what lies in a range to a new piece, which has no register yet."""
        self.words = None
        inside = self.uses_between(start, end)
        piece = Piece(self.variable, cut_out(self.ranges, start, end), self.uses[inside])
        del self.uses[inside]
        return piece


def find_variables(problem: Problem, ranges: list[list[Range]]) -> list[Variable | None]:
    """By name, the variable of each virtual register that is ever live."""
    joins = _Joins(problem, ranges)
    joins.join_all()
    variables: list[Variable | None] = [None] * len(ranges)
    calls = [at * STEP + CLOBBER for at, each in enumerate(problem.code) if each.clobbers]
    for name in range(problem.unit_count, len(ranges)):
        leader = joins.leader(name)
        variable = variables[leader]
        if variable is None and ranges[leader] and (choices := joins.choices[leader]):
            found, cost = ranges[leader], joins.constants.get(leader)
            if choices.lost_at_calls and _spans_any(found, calls):
                choices = choices.across_calls
            variable = Variable(leader, choices, joined(found) if found[1:] else found, cost)
        variables[name] = variables[leader] = variable
    _record_uses(problem, variables)
    return variables


def _spans_any(ranges: list[Range], points: list[int]) -> bool:
    return any(bisect_left(points, start) < bisect_left(points, end) for start, end in ranges)


class _Joins:
    """A union-find over names, whose leaders own the ranges and choices of their sets."""

    def __init__(self, problem: Problem, ranges: list[list[Range]]) -> None:
        self.problem = problem
        self.ranges = ranges
        self.choices = list(problem.choices)
        self.constants = dict(problem.constants)
        self.parents = list(range(len(ranges)))

    def leader(self, name: int) -> int:
        parents = self.parents
        while parents[name] != name:
            parents[name] = name = parents[parents[name]]
        return name

    def join_all(self) -> None:
        copies: list[tuple[float, int, int, int]] = []
        for index, instruction in enumerate(self.problem.code):
            for written, read in instruction.ties:
                self._join(written, read, is_tie=True)
            for written, read in instruction.copies:
                block = self.problem.block_of[index]
                # Of equals, those that stand for a block's arguments go first: they always join.
                copies.append((-block.frequency, index * STEP - block.start, written, read))
        for _, _, written, read in sorted(copies):
            if written not in self.constants and read not in self.constants:
                self._join(written, read, is_tie=False)

    def _join(self, first: int, second: int, is_tie: bool) -> None:
        first, second = self.leader(first), self.leader(second)
        one, other = self.choices[first], self.choices[second]
        if first == second or one is None or other is None:
            return
        if len(self.ranges[first]) < len(self.ranges[second]):
            first, second = second, first
        common = _common(one, other)
        if not is_tie and (not common.units or overlap(self.ranges[second], self.ranges[first])):
            return
        for live in self.ranges[second]:
            insort(self.ranges[first], live)
        self.parents[second] = first
        self.choices[first] = common
        self.constants.pop(first, None)
        self.constants.pop(second, None)


def _common(one: Choices, other: Choices) -> Choices:
    if one is other or (one.members <= other.members and one.spill_size >= other.spill_size):
        return one
    units = tuple(unit for unit in other.units if unit in one.members)
    lost = one.lost_at_calls | other.lost_at_calls
    return Choices(units, one.width, max(one.spill_size, other.spill_size), lost)


def remaining_copies(
    problem: Problem, variables: list[Variable | None], index: int
) -> Iterator[tuple[int, int]]:
    """The copies of an instruction that were not joined away."""
    for written, read in problem.code[index].copies:
        if (variables[written] or written) != (variables[read] or read):
            yield written, read


def _record_uses(problem: Problem, variables: list[Variable | None]) -> None:
    def record(name: int, use: int) -> None:
        if (variable := variables[name]) is not None:
            uses = variable.uses
            if uses and uses[-1] >> USE_BITS == use >> USE_BITS:
                uses[-1] |= use
            else:
                uses.append(use)

    def relate(index: int, first: int, second: int, offset: int) -> None:
        for name, partner in ((first, Partner(second, offset)), (second, Partner(first, -offset))):
            if (variable := variables[name]) is not None:
                variable.partners.setdefault(index, []).append(partner)

    for index, instruction in enumerate(problem.code):
        use = index << USE_BITS
        if instruction.copies:
            for written, read in remaining_copies(problem, variables, index):
                # A constant has no slot to be copied from.
                record(read, use | READS | HINTED | (0 if read in problem.constants else OPTIONAL))
                record(written, use | WRITES | HINTED | OPTIONAL)
                relate(index, written, read, 0)
            continue
        for name in instruction.reads:
            record(name, use | READS)
        for name in instruction.writes:
            record(name, use | WRITES)
    for affinity in problem.affinities:
        relate(affinity.instruction, affinity.first, affinity.second, affinity.offset)
        for variable in (variables[affinity.first], variables[affinity.second]):
            if variable is not None:
                variable.uses[bisect_left(variable.uses, affinity.instruction << USE_BITS)] |= (
                    HINTED
                )
