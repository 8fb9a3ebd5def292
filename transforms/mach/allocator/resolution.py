"""Finds the moves that connect a variable's pieces, and gives spilled variables their slots.

A variable has one slot for its whole life. It is stored either after each definition, or wherever
a piece that may be newer than the slot loses its register: whichever runs less often.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from operator import itemgetter
from typing import NamedTuple

from .problem import CLOBBER, DONE, STEP, BasicBlock, Problem
from .ranges import covers, length_of, runs_through, within
from .variables import USE_BITS, WRITES, Piece, Variable


class Move(NamedTuple):
    """Between the units of two registers. `None` is the slot, or a constant computed again."""

    variable: Variable
    destination: int | None
    source: int | None
    words: Sequence[int] = ()
    """The positions of those that are stored, if it is only a part of a tuple."""


Edge = tuple[BasicBlock, int]
"""A block, and the position of one of its successors."""


@dataclass
class Allocation:
    variables: list[Variable | None]
    """By name."""
    moves: dict[int | Edge, list[Move]] = field(default_factory=lambda: defaultdict(list))
    """Parallel moves. One at an instruction's `READ` or `CLOBBER` point runs before it, in that
    order, and one at its `DONE` point after it."""
    slots: dict[Variable, int] = field(default_factory=dict[Variable, int])
    slot_sizes: list[int] = field(default_factory=list[int])
    segments: dict[Variable, list[tuple[int, int, Piece]]] = field(default_factory=lambda: {})
    """For each variable that does not keep one register, where it has one."""

    def piece_at(self, variable: Variable, point: int) -> Piece | None:
        segments = self.segments.get(variable)
        if segments is None:
            return variable.pieces[0]
        index = bisect_left(segments, (point + 1,)) - 1
        return segments[index][2] if index >= 0 and point < segments[index][1] else None

    def unit_at(self, name: int, point: int) -> int | None:
        """Where a name is at a point at which it is live."""
        variable = self.variables[name]
        if variable is None:
            return name
        if variable not in self.segments:
            return variable.pieces[0].unit
        piece = self.piece_at(variable, point)
        return None if piece is None else piece.unit

    def unit_if_live(self, name: int, point: int) -> int | None:
        variable = self.variables[name]
        return self.unit_at(name, point) if variable and covers(variable.ranges, point) else None


class Border(NamedTuple):
    """A place at which a variable passes from one piece to another, or from or to its slot."""

    place: int | Edge
    frequency: float
    before: Piece | None
    after: Piece | None


Borders = dict[Variable, list[Border]]


def find_borders(problem: Problem, allocation: Allocation) -> Borders:
    """The borders of each variable that does not keep one register. It fills in the `segments`."""
    for name, variable in enumerate(allocation.variables):
        if variable is None or variable.name != name:
            continue
        pieces = variable.pieces
        if len(pieces) != 1 or pieces[0].ranges != variable.ranges:
            segments = [(start, end, piece) for piece in pieces for start, end in piece.ranges]
            allocation.segments[variable] = sorted(segments, key=itemgetter(0))
    borders = {each: _borders_in_blocks(problem, allocation, each) for each in allocation.segments}
    if borders:
        _add_borders_on_edges(problem, allocation, borders)
    return borders


def resolve(problem: Problem, allocation: Allocation, borders: Borders) -> None:
    """Fill in the moves and the slots."""
    spilled = [v for v, found in borders.items() if _connect(problem, allocation, v, found)]
    _share_slots(allocation, [variable for variable in spilled if variable.cost is None])


def _borders_in_blocks(
    problem: Problem, allocation: Allocation, variable: Variable
) -> list[Border]:
    borders: list[Border] = []
    segments = allocation.segments[variable]
    starting = {start: piece for start, _, piece in segments}
    ending = {end: piece for _, end, piece in segments}
    for point in sorted(starting.keys() | ending.keys()):
        before, after = ending.get(point), starting.get(point)
        if before is not after and runs_through(variable.ranges, point):
            if point != (block := problem.block_of[point >> 2]).start:
                borders.append(Border(point, block.frequency, before, after))
    return borders


def _add_borders_on_edges(problem: Problem, allocation: Allocation, borders: Borders) -> None:
    """Only what is in a register at one end of an edge can move, so an edge costs few steps."""
    blocks = problem.blocks
    starts = [block.start for block in blocks]
    ends = [block.end for block in blocks]
    entering: dict[BasicBlock, dict[Variable, Piece]] = defaultdict(dict)
    leaving: dict[BasicBlock, dict[Variable, Piece]] = defaultdict(dict)
    for variable, segments in allocation.segments.items():
        for start, end, piece in segments:
            for block in blocks[bisect_left(starts, start) : bisect_left(starts, end)]:
                entering[block][variable] = piece
            for block in blocks[bisect_right(ends, start) : bisect_right(ends, end)]:
                leaving[block][variable] = piece
    nothing: dict[Variable, Piece] = {}
    for block in blocks:
        held = leaving.get(block, nothing)
        for position, successor in enumerate(block.successors):
            if (wanted := entering.get(successor, nothing)) == held:
                continue
            place: int | Edge = (block, position)
            frequency = min(block.frequency, successor.frequency)
            if successor.is_landing_pad:  # Only stores, which are harmless before the throw.
                place, frequency = block.end - STEP + CLOBBER, block.frequency
            for variable in held | wanted:
                before, after = held.get(variable), wanted.get(variable)
                if before is not after and covers(variable.ranges, successor.start):
                    borders[variable].append(Border(place, frequency, before, after))


def _connect(
    problem: Problem, allocation: Allocation, variable: Variable, borders: list[Border]
) -> bool:
    """Add a variable's moves, and tell whether it is ever out of registers."""
    moves = allocation.moves
    for place, _, before, after in borders:
        if after is not None and (before is None or problem.has_lanes):
            moves[place].append(Move(variable, after.unit, None))
        elif after is not None and before is not None and before.unit != after.unit:
            moves[place].append(Move(variable, after.unit, before.unit))
    held = sum(end - start for start, end, _ in allocation.segments[variable])
    if held == length_of(variable.ranges) and not problem.has_lanes:
        return False
    if variable.cost is not None:
        return True

    writes = [(use >> USE_BITS, p) for p in variable.pieces for use in p.uses if use & WRITES]
    if problem.has_lanes:
        for index, store in _stores_with_lanes(problem, variable, writes):
            moves[index * STEP + DONE].append(store)
        return True
    stale = _downstream({piece for _, piece in writes}, borders)
    stores = [border for border in borders if border.after is None and border.before in stale]
    blocks = [problem.block_of[index] for index, _ in writes]
    if sum(block.frequency for block in blocks) <= sum(store.frequency for store in stores) and all(
        (index + 1) * STEP < b.end for (index, _), b in zip(writes, blocks, strict=True)
    ):
        for index, piece in writes:
            if covers(variable.ranges, index * STEP + DONE):
                moves[index * STEP + DONE].append(Move(variable, None, piece.unit))
    else:
        for place, _, before, _ in stores:
            assert before is not None
            if (move := Move(variable, None, before.unit)) not in moves[place][-1:]:
                moves[place].append(move)
    return True


def _stores_with_lanes(
    problem: Problem, variable: Variable, writes: list[tuple[int, Piece]]
) -> Iterator[tuple[int, Move]]:
    """One after each run of definitions that a piece has with the same lanes."""
    words, written = problem.words.get(variable.name, range(0)), set[int]()
    later: list[tuple[int, Piece | None]] = [*writes[1:], (0, None)]
    for (index, piece), (following, its_piece) in zip(writes, later, strict=False):
        written.update(name - words.start for name in problem.code[index].writes if name in words)
        if piece is its_piece and problem.block_of[index] is problem.block_of[following]:
            if not any(each.is_fence for each in problem.code[index:following]):
                continue
        if _outlives(variable, piece, index * STEP + DONE, problem.block_of[index]):
            part = sorted(written) if len(written) < len(words) else ()
            yield index, Move(variable, None, piece.unit, part)
        written.clear()


def _outlives(variable: Variable, piece: Piece, point: int, block: BasicBlock) -> bool:
    """Whether the value at a point is still wanted when its piece has given up the register."""
    live, held = (within(each.ranges, [(point, block.end)]) for each in (variable, piece))
    if not live or live[0][0] != point:
        return False
    return live[0][1] == block.end or not held or held[0] != live[0]


def _downstream(pieces: set[Piece], borders: list[Border]) -> set[Piece]:
    """`pieces`, and those that their values reach without passing through the slot."""
    following: dict[Piece | None, list[Piece]] = defaultdict(list)
    for border in borders:
        if border.after is not None:
            following[border.before].append(border.after)
    pending = list(pieces)
    while pending:
        for piece in following.pop(pending.pop(), ()):
            pieces.add(piece)
            pending.append(piece)
    return pieces


def _share_slots(allocation: Allocation, variables: list[Variable]) -> None:
    """A slot passes to a variable that starts after its last holder has ended."""
    releases: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for variable in sorted(variables, key=lambda variable: variable.ranges[0][0]):
        size = variable.choices.spill_size
        if releases[size] and releases[size][0][0] <= variable.ranges[0][0]:
            slot = heappop(releases[size])[1]
        else:
            slot = len(allocation.slot_sizes)
            allocation.slot_sizes.append(size)
        allocation.slots[variable] = slot
        heappush(releases[size], (variable.ranges[-1][1], slot))
