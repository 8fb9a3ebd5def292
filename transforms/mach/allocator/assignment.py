"""Gives registers to pieces, in the manner of a greedy, backtracking allocator.

Long pieces go first, since they are the hardest to fit. A piece takes a free register; or evicts
lighter pieces, which queue again; or displaces pieces from its loop that have less use for their
register there; or is split. It ends, because a piece evicts only a bounded number of times, every
split makes smaller pieces, and a piece of one instruction outweighs all that can be split.
"""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count
from math import inf

from .occupancy import NEVER, Occupancy
from .problem import STEP, BasicBlock, OutOfRegisters, Problem, Range, Region
from .ranges import joined, length_of, within
from .splitting import Splitter
from .variables import HINTED, OPTIONAL, READS, USE_BITS, WRITES, Piece, Variable, span_of

_SHORT = 24 * STEP
"""Added to each length, so that chance distances between close uses do not decide weights."""
_LONG = 25 * STEP
"""Beyond this length, a piece that can have holes is hardly more in the way for being longer."""
_PINNED, _ESSENTIAL = 1e100, 1e200
_ACCESSES = READS | WRITES
_MOST_EVICTIONS = 4
_MOST_DETOURS = 2
_MOST_VICTIMS = 8
_MOST_FRAMELESS_BLOCKS = 64


class Assigner:
    def __init__(
        self, problem: Problem, variables: list[Variable | None], occupancy: Occupancy
    ) -> None:
        self.problem = problem
        self.variables = variables
        self.occupancy = occupancy
        self.splitter = Splitter(problem, occupancy)
        self.frequency = [block.frequency for block in problem.block_of]
        self.queue: list[tuple[int, float, int, Piece]] = []
        self.serial = count()
        self._absences: dict[tuple[Piece, Region, int], tuple[Region, float]] = {}
        self.frameless = [block for block in problem.blocks if not block.has_frame]
        exits = sum(block.frequency for block in self.frameless if not block.successors)
        self.opening_cost = problem.saving_cost * max(1 - exits, 0.01)
        """A save and a restore, as often as the prologue runs."""

    def run(self, ranges: list[list[Range]]) -> None:
        distinct = [v for name, v in enumerate(self.variables) if v and v.name == name]
        has_early_exit = 0 < len(self.frameless) <= _MOST_FRAMELESS_BLOCKS
        for variable in distinct:
            whole = self._whole(variable, ranges)
            self._enqueue(self._leave_frameless(whole) if has_early_exit else (whole,))
        while self.queue:
            self._place(heappop(self.queue)[-1])
        for variable in distinct:
            if len(variable.pieces) > 1 or variable.pieces[0].unit is None:
                variable.pieces = [piece for piece in variable.pieces if piece.unit is not None]

    def _whole(self, variable: Variable, ranges: list[list[Range]]) -> Piece:
        piece = Piece(variable, variable.ranges.copy(), variable.uses.copy())
        if words := self.problem.words.get(variable.name):
            piece.words = [within(ranges[word], variable.ranges) for word in words]
        return piece

    def _leave_frameless(self, piece: Piece) -> list[Piece]:
        """Keep a value that crosses calls out of callee-saved registers until the prologue."""
        if not self.occupancy.clobbered(piece.ranges):
            return [piece]
        early = Piece(piece.variable, [], [])
        for block in self.frameless:
            if piece.ranges and block.end > piece.ranges[0][0]:
                part = piece.take(block.start, block.end)
                early.ranges += part.ranges
                early.uses += part.uses
        early.ranges = joined(early.ranges)
        return [early, piece]

    def _enqueue(self, pieces: Iterable[Piece]) -> None:
        problem = self.problem
        for piece in pieces:
            variable, ranges = piece.variable, piece.ranges
            if not piece.uses or (variable.cost is not None and not _is_read(piece)):
                continue
            piece.weight = 0.0
            width, start = variable.choices.width, ranges[0][0]
            if piece.is_deferred:  # The first to be split has the best choice of registers.
                rank, order = 1, -length_of(ranges) if problem.has_lanes else -self._weight(piece)
            elif variable.partners and self._has_fixed_hint(piece):
                # A tuple that took an argument's register would save no copy by it.
                rank = -problem.unit_count if problem.has_lanes else 0
                rank, order = rank - 2 * width - 1, -length_of(ranges)
            elif ranges[-1][1] > problem.block_of[start >> 2].end:
                rank, order = -2 * width, -length_of(ranges)
            else:  # In the order of their starts, intervals take the fewest registers.
                rank, order = 2 - 2 * width, start
            heappush(self.queue, (rank, order, next(self.serial), piece))

    def _weight(self, piece: Piece) -> float:
        """A piece may evict only lighter ones. Most never meet another, and are never weighed."""
        if piece.weight:
            return piece.weight
        choices = piece.variable.choices
        if piece.is_minimal and not piece.uses[0] & OPTIONAL:
            # Among these, the one with the least freedom wins.
            piece.weight = _ESSENTIAL * (choices.width + 1 / (len(choices.units) + 1))
            piece.weight *= 1 + length_of(piece.ranges) * 1e-6
        elif piece.variable.name in self.problem.pinned:
            piece.weight = _PINNED
        else:
            piece.weight = self._density(piece)
        return piece.weight

    def _density(self, piece: Piece) -> float:
        length = length_of(piece.ranges)
        traffic = self._traffic(piece.variable, piece.uses)
        if self.problem.has_lanes:
            return traffic / (length + _SHORT)
        return traffic / ((min(length, _LONG) + _SHORT) * (length + _SHORT) ** 0.1)

    def _traffic(self, variable: Variable, uses: list[int]) -> float:
        """How many instructions these uses would add if the variable had no register."""
        frequency = self.frequency
        if variable.cost is not None:
            reads = sum(frequency[use >> USE_BITS] for use in uses if use & READS)
            return reads * min(variable.cost, 4) * 0.5
        if self.problem.words and (words := self.problem.words.get(variable.name)):
            # For each word of a tuple, so that one used whole weighs as much as one used in parts.
            touched = ((use >> USE_BITS, self.problem.code[use >> USE_BITS]) for use in uses)
            return sum(
                frequency[index] * sum(name in words for name in (*each.reads, *each.writes))
                for index, each in touched
            ) / len(words)
        traffic = 0.0
        for use in uses:
            traffic += frequency[use >> USE_BITS] * (use & _ACCESSES).bit_count()
        return traffic

    def _has_fixed_hint(self, piece: Piece) -> bool:
        partners, unit_count = piece.variable.partners, self.problem.unit_count
        for use in piece.uses:
            for name, _ in partners[use >> USE_BITS] if use & HINTED else ():
                if name < unit_count:
                    return True
        return False

    def _hints(self, piece: Piece) -> dict[int, float]:
        """How many executed moves each register would save."""
        variable = piece.variable
        savings: dict[int, float] = {}
        if variable.unit is not None and not self._would_waste(piece, variable.unit):
            savings[variable.unit] = 1e-9
        for use in piece.uses if variable.partners else ():
            for name, offset in variable.partners[use >> USE_BITS] if use & HINTED else ():
                other = self.variables[name]
                unit = name if other is None else other.unit
                if unit is not None and unit + offset in variable.choices.members:
                    saved = self.frequency[use >> USE_BITS]
                    savings[unit + offset] = savings.get(unit + offset, 0.0) + saved
        return savings

    def _would_waste(self, piece: Piece, unit: int) -> bool:
        """A reload within a block is no reason to make a hole in a callee-saved register."""
        if self.problem.has_lanes or not self.problem.callee_saved >> unit & 1:
            return False
        block = self.problem.block_of[piece.start >> 2]
        return block.start < piece.start and piece.end < block.end

    def _place(self, piece: Piece) -> None:
        occupancy, variable = self.occupancy, piece.variable
        units = variable.choices.units
        if (variable.partners or variable.unit is not None) and (hints := self._hints(piece)):
            best = sorted(hints, key=hints.__getitem__, reverse=True) if len(hints) > 1 else hints
            units = (*best, *units)
        closed = occupancy.clobbered(piece.ranges)
        # On a GPU, what costs most is the highest register in use.
        costly = 0 if self.problem.has_lanes and not closed else occupancy.unopened
        unit = None
        if self.frameless and not closed and self.problem.precede_prologue(piece.ranges):
            unit = occupancy.first_free(piece, units, self.problem.callee_saved)
        if unit is None:
            unit = occupancy.first_free(piece, units, closed | costly)
        if unit is None and costly:
            unit = occupancy.first_free(piece, units, closed | ~occupancy.unopened)
            if unit is None and variable.choices.width > 1:
                unit = occupancy.first_free(piece, units, closed)
            if unit is not None and closed and self._is_cheaper_spilled(piece):
                return self._split(piece)
        if unit is None:
            candidates = occupancy.outside(piece, dict.fromkeys(units), closed)
            unit = self._evict(piece, candidates)
            if unit is None and not self.problem.has_lanes:
                unit = self._displace(piece, candidates)
        if unit is not None:
            occupancy.assign(piece, unit)
        elif piece.is_deferred or isinstance(self.splitter.enclosing(piece), BasicBlock):
            self._split(piece)
        else:  # The best cuts are seen once everything else is in place.
            piece.is_deferred = True
            self._enqueue([piece])

    def _is_cheaper_spilled(self, piece: Piece) -> bool:
        """Whether a piece that crosses calls does not repay the saving of one more register."""
        if piece.is_minimal or piece.variable.name in self.problem.pinned:
            return False
        # Of the uses between two calls in one block, only the first needs a reload.
        charged: list[int] = []
        block, point = None, 0
        for use in piece.uses:
            start = span_of(use)[0]
            is_held = self.problem.block_of[start >> 2] is block
            if is_held and not self.occupancy.clobbered([(point, start)]):
                use &= ~READS
            charged.append(use)
            block, point = self.problem.block_of[start >> 2], start
        return self._traffic(piece.variable, charged) <= self.opening_cost * 1.001

    def _evict(self, piece: Piece, units: list[int]) -> int | None:
        """Free the register whose heaviest holder is lightest, if that is lighter than `piece`."""
        limit = self._weight(piece)
        is_essential = limit >= _PINNED
        if piece.evictions > _MOST_EVICTIONS and not is_essential:
            return None
        most = NEVER if is_essential else _MOST_VICTIMS * piece.variable.choices.width
        best: tuple[int, dict[Piece, None]] | None = None
        for unit in units:
            victims: dict[Piece, None] = {}
            for owner in self.occupancy.owners(piece, unit):
                if owner is None or len(victims) > most:
                    break
                if (owner.weight or self._weight(owner)) >= limit:
                    break
                victims[owner] = None
            else:
                best, limit = (unit, victims), max(victim.weight for victim in victims)
        if best is None:
            return None
        for victim in best[1]:
            self.occupancy.unassign(victim)
            victim.evictions += 1
        self._enqueue(best[1])
        return best[0]

    def _displace(self, piece: Piece, units: list[int]) -> int | None:
        """Take a register for the length of a loop from pieces that earn their weight elsewhere."""
        loop = self.splitter.enclosing(piece)
        if isinstance(loop, BasicBlock) and loop.parent is not None:
            loop = loop.parent
        if loop.parent is None or piece.evictions > _MOST_EVICTIONS:
            return None
        best: tuple[int, dict[Piece, Region]] | None = None
        limit = self._traffic(piece.variable, piece.uses)
        for unit in units:
            victims: dict[Piece, Region] = {}
            cost = 0.0
            for owner in self.occupancy.owners(piece, unit):
                if owner is None:
                    break
                if owner not in victims:
                    victims[owner], price = self._absence(owner, loop)
                    if (cost := cost + price) >= limit:
                        break
            else:
                best, limit = (unit, victims), cost
        if best is None:
            return None
        for victim, region in best[1].items():
            self._weight(victim)  # What stays behind keeps the weight of the whole.
            part = victim.take(region.start, region.end)
            self.occupancy.release(victim, part.ranges)
            self._enqueue([part])
        return best[0]

    def _absence(self, piece: Piece, loop: Region) -> tuple[Region, float]:
        """Where a piece would leave its register so as to free it in a loop, and at what cost."""
        if loop.start <= piece.ranges[0][0] and piece.ranges[-1][1] <= loop.end:
            return loop, inf
        key = piece, loop, len(piece.uses)  # A piece can only lose uses.
        if (found := self._absences.get(key)) is None:
            inside = piece.uses[piece.uses_between(loop.start, loop.end)]
            region = loop if inside else _idle_region(piece, loop)
            cost = self._traffic(piece.variable, inside) + 2 * region.frequency
            found = self._absences[key] = region, cost
        return found

    def _split(self, piece: Piece) -> None:
        splitter = self.splitter
        if piece.is_minimal or piece.variable.name in self.problem.pinned:
            if not piece.uses[0] & OPTIONAL:
                raise OutOfRegisters(piece.uses[0] >> USE_BITS, piece.variable.name)
        elif isinstance(splitter.enclosing(piece), BasicBlock):
            self._enqueue(splitter.within_block(piece))
        elif not self._take_detour(piece):
            self._enqueue(splitter.by_regions(piece))

    def _take_detour(self, piece: Piece) -> bool:
        if self.problem.has_lanes or piece.variable.choices.width > 1:
            return False
        if piece.cuts == _MOST_DETOURS:
            return False
        detour = self.splitter.find_detour(piece, self.opening_cost)
        if detour is None or not detour.holes:
            return False
        self._enqueue([piece.take(start, end) for start, end in reversed(detour.holes)])
        piece.cuts += 1
        if piece.uses:
            piece.weight = self._density(piece)
            self.occupancy.assign(piece, detour.unit)
        return True


def _is_read(piece: Piece) -> bool:
    return any(use & READS for use in piece.uses)


def _idle_region(piece: Piece, loop: Region) -> Region:
    """The outermost loop around `loop` in which a piece is not used."""
    while (outer := loop.parent) is not None and outer.parent is not None:
        inside = piece.uses_between(outer.start, outer.end)
        if inside.start != inside.stop:
            break
        loop = outer
    return loop
