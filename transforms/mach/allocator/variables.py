"""Variables: virtual registers joined across copies, and the pieces into which they are cut.

Two names become one variable if a copy or a tie relates them and they are never live together.
The hottest copies are tried first. A join that proves too eager is undone by splitting.
"""

from __future__ import annotations

from bisect import bisect_left, insort

from .problem import CLOBBER, STEP, Choices, Problem, Range
from .ranges import cut_out, joined, overlap

# A use is its instruction's number above these bits, so that a sorted list can be bisected.
READS, WRITES, OPTIONAL, HINTED = 1, 2, 4, 8
USE_BITS = 4


def span_of(use: int) -> Range:
    """The points for which a use holds its register. After a read, a call may clobber it."""
    point = (use >> USE_BITS) * STEP
    return point, point + (STEP if use & (WRITES | OPTIONAL) else CLOBBER)


Partner = tuple[int, int]
"""The name at the other end of a copy, and how many units after it this end should start."""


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
        """What its register is worth for each point, or 0 until that is asked."""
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
    for name, leader in enumerate(joins.parents):
        if name == leader and (choices := joins.choices[name]) and (found := ranges[name]):
            if choices.lost_at_calls and _spans_any(found, calls):
                choices = choices.across_calls
            whole = joined(found) if len(found) > 1 else found
            variables[name] = Variable(name, choices, whole, joins.constants.get(name))
    for name, leader in enumerate(joins.parents):
        if name != leader:
            variables[name] = variables[joins.leader(leader)]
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
        choices = self.choices
        for index, instruction in enumerate(self.problem.code):
            for written, read in instruction.ties:
                self._join(written, read, is_tie=True)
            for written, read in instruction.copies:
                if choices[written] and choices[read]:
                    block = self.problem.block_of[index]
                    # Of equals, those for a block's arguments go first: they always join.
                    copies.append((-block.frequency, index * STEP - block.start, written, read))
        for _, _, written, read in sorted(copies):
            if written not in self.constants and read not in self.constants:
                self._join(written, read, is_tie=False)

    def _join(self, first: int, second: int, is_tie: bool) -> None:
        first, second = self.leader(first), self.leader(second)
        one, other = self.choices[first], self.choices[second]
        if first == second or one is None or other is None:
            return
        many, few = self.ranges[first], self.ranges[second]
        if len(many) < len(few):
            first, second, many, few = second, first, few, many
        common = one if one is other else _common(one, other)
        if not is_tie and (not common.units or overlap(few, many)):
            return
        for live in few:
            insort(many, live)
        self.parents[second] = first
        self.choices[first] = common
        if is_tie:
            self.constants.pop(first, None)
            self.constants.pop(second, None)


def _common(one: Choices, other: Choices) -> Choices:
    if one.members <= other.members and one.spill_size >= other.spill_size:
        return one
    units = tuple(unit for unit in other.units if unit in one.members)
    lost = one.lost_at_calls | other.lost_at_calls
    return Choices(units, one.width, max(one.spill_size, other.spill_size), lost)


def _record_uses(problem: Problem, variables: list[Variable | None]) -> None:
    for index, instruction in enumerate(problem.code):
        use = index << USE_BITS
        if instruction.copies:
            for written, read in instruction.copies:
                if variables[written] is not variables[read]:
                    # A constant has no slot to be copied from.
                    optional = 0 if read in problem.constants else OPTIONAL
                    _record_copy(variables[read], use | READS | optional, written)
                    _record_copy(variables[written], use | WRITES | OPTIONAL, read)
            continue
        for name in instruction.reads:
            if variable := variables[name]:
                uses = variable.uses
                if not uses or uses[-1] < use:
                    uses.append(use | READS)
        for name in instruction.writes:
            if variable := variables[name]:
                uses = variable.uses
                if uses and uses[-1] >= use:
                    uses[-1] |= WRITES
                else:
                    uses.append(use | WRITES)
    for index, first, second, offset, _ in problem.affinities:
        for name, partner in ((first, (second, offset)), (second, (first, -offset))):
            if variable := variables[name]:
                variable.partners.setdefault(index, []).append(partner)
                variable.uses[bisect_left(variable.uses, index << USE_BITS)] |= HINTED


def _record_copy(variable: Variable | None, use: int, other_end: int) -> None:
    if variable is None:
        return
    if (partners := variable.partners.get(use >> USE_BITS)) is None:
        variable.partners[use >> USE_BITS] = [(other_end, 0)]
        variable.uses.append(use | HINTED)
    else:
        partners.append((other_end, 0))
        variable.uses[-1] |= use
