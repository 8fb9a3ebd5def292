"""Where to cut a piece that found no register.

Cuts follow the loop nest. Within the innermost loop that holds a piece, its *regions* are that
loop's own blocks and its inner loops, each taken whole: so a move is never put inside a loop that
the piece merely passes through. Every cut makes smaller pieces, down to single instructions.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from .occupancy import Occupancy
from .problem import STEP, BasicBlock, Problem, Range, Region
from .variables import OPTIONAL, READS, USE_BITS, WRITES, Piece, span_of

_SPARE_HOLES = 24
"""How many more holes than used regions a piece may get. It keeps the search linear."""


class Detour(NamedTuple):
    """A register that is free for a piece, but for some holes."""

    unit: int
    holes: list[Range]


class Splitter:
    def __init__(self, problem: Problem, occupancy: Occupancy) -> None:
        self.problem = problem
        self.block_of = problem.block_of
        self.occupancy = occupancy
        self._fences = [0]
        """How many fences come before each instruction."""
        for instruction in problem.code if problem.has_lanes else ():
            self._fences.append(self._fences[-1] + instruction.is_fence)

    def enclosing(self, piece: Piece) -> Region:
        """The smallest block or loop, or else the function, that holds all of a piece."""
        region: Region = self.block_of[piece.start >> 2]
        end = piece.end
        while region.end < end and region.parent is not None:
            region = region.parent
        return region

    def _region_at(self, point: int, level: Region) -> Region:
        region: Region = self.block_of[point >> 2]
        while region.parent is not level and region.parent is not None:
            region = region.parent
        return region

    def _used_regions(self, piece: Piece, level: Region) -> dict[Region, int]:
        """Whether each region `READS` the piece on entry, and whether it `WRITES` it."""
        used: dict[Region, int] = {}
        region: Region | None = None
        for use in piece.uses:
            point = (use >> USE_BITS) * STEP
            if region is None or point >= region.end:
                region = self._region_at(point, level)
                used[region] = use & READS
            used[region] |= use & WRITES
        return used

    def by_regions(self, piece: Piece) -> list[Piece]:
        """One piece for each region that uses `piece`. In between it is spilled."""
        if self.problem.has_lanes:
            blocks = dict.fromkeys(self.block_of[use >> USE_BITS] for use in piece.uses)
            regions: list[Region] = list(blocks)
        else:
            regions = list(self._used_regions(piece, self.enclosing(piece)))
        parts: list[Piece] = []
        for region in reversed(regions):
            part = piece.take(region.start, region.end)
            if isinstance(region, BasicBlock):
                parts += self._between(part, self._fenced_gaps(part))
            else:
                parts.append(part)
        return parts

    def find_detour(self, piece: Piece, extra_cost: float) -> Detour | None:
        """The cheapest detour, if one beats `by_regions`. Unopened registers cost extra."""
        level = self.enclosing(piece)
        used = self._used_regions(piece, level)
        is_constant = piece.variable.cost is not None
        kinds = READS if is_constant else READS | WRITES
        budget = sum(region.frequency * (how & kinds).bit_count() for region, how in used.items())
        # A value that changes must be stored before each hole, and not only loaded after it.
        changes = not is_constant and READS | WRITES in used.values()
        best: Detour | None = None
        for unit in piece.variable.choices.units:
            opening = extra_cost if self.occupancy.unopened >> unit & 1 else 0.0
            limit = (budget - opening) / (2 if changes else 1)
            holes = self._holes(piece, level, unit, limit, len(used) + _SPARE_HOLES)
            if holes is not None:
                budget = opening + sum(region.frequency for region in holes) * (2 if changes else 1)
                best = Detour(unit, list(holes.values()))
        return best

    def _holes(
        self, piece: Piece, level: Region, unit: int, budget: float, most: int
    ) -> dict[Region, Range] | None:
        """Where in each region `piece` must leave `unit`, unless that happens too often."""
        holes: dict[Region, Range] = {}
        first = -1
        for start, end in piece.ranges:
            if first >= end:
                continue  # The unit is known to be free up to there.
            while start < end and (first := self.occupancy.next_busy(unit, start)) < end:
                region = self._region_at(first, level)
                start = end if end < region.end else region.end
                if region not in holes:
                    budget -= region.frequency
                    if budget <= 0 or len(holes) == most:
                        return None
                    holes[region] = (first - first % STEP, 0)
                if type(region) is BasicBlock:
                    last = self.occupancy.last_busy(unit, start)
                    holes[region] = (holes[region][0], last + -last % STEP)
                else:
                    holes[region] = (region.start, region.end)
        return holes if budget > 0 else None

    def within_block(self, piece: Piece) -> list[Piece]:
        """Cut off the idle ends; else cut at calls; else at the longest gaps between uses."""
        spans = [span_of(use) for use in piece.uses]
        if piece.start < spans[0][0] or piece.end > spans[-1][1]:
            return self._between(piece, self._fenced_gaps(piece))
        gaps = [(before[1], after[0]) for before, after in pairwise(spans)]
        clobbered = self.occupancy.clobbered
        cuts = self._fenced_gaps(piece) or [i for i, gap in enumerate(gaps) if clobbered([gap])]
        if not cuts:
            longest = max(end - start for start, end in gaps)
            cuts = [i for i, (start, end) in enumerate(gaps) if 2 * (end - start) >= longest]
        return self._between(piece, cuts)

    def _fenced_gaps(self, piece: Piece) -> list[int]:
        if not self.problem.has_lanes:
            return []
        passed = [self._fences[use >> USE_BITS] for use in piece.uses]
        return [index for index, (before, after) in enumerate(pairwise(passed)) if before != after]

    def _between(self, piece: Piece, cuts: list[int]) -> list[Piece]:
        """One piece for each run of uses, where `cuts` are the uses that end a run."""
        uses = list(piece.uses)
        parts: list[Piece] = []
        for before, last in reversed(list(pairwise([-1, *cuts, len(uses) - 1]))):
            if last == before + 1 and uses[last] & OPTIONAL:
                continue  # A lone copy reads or writes the slot directly.
            parts.append(piece.take(span_of(uses[before + 1])[0], span_of(uses[last])[1]))
        return parts
