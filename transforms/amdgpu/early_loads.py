"""Gives a load the register that has been idle for longest, so that it can be issued early.

The allocator takes the first free register, which is often one that has only just been read. llc
schedules again after allocation, but cannot move a load above that read, so the wave would wait
out the whole latency of memory, once for each load.
"""

from __future__ import annotations

from functools import cache

from ...dialects.gcn.banks import description_of
from ...dialects.gcn.subtarget import Subtarget
from ..mach.allocator import Assignment
from ..mach.allocator.joining import Copies
from ..mach.allocator.packing import is_spilled
from ..mach.allocator.problem import STEP, BasicBlock
from ..mach.allocator.variables import HINTED, READS, USE_BITS, Piece
from ..mach.numbering import Numbering
from .dual_issue import BANK_PERIOD


class EarlyLoads:
    def __init__(self, numbering: Numbering, assignment: Assignment, copies: Copies) -> None:
        self.numbering, self.assignment, self.copies = numbering, assignment, copies
        self.period = BANK_PERIOD if Subtarget.of(numbering.function).has_dual_issue else 1
        """A value stays in the bank that was chosen for its pairs."""

    def recolour(self, closed: int, closed_in_loops: int) -> None:
        """No value moves to a closed unit."""
        variables = dict.fromkeys(filter(None, self.assignment.variables))
        pieces = (piece for each in variables for piece in each.pieces)
        for piece in sorted(filter(self._is_loaded, pieces), key=lambda each: each.start):
            block = self.numbering.problem.block_of[piece.start // STEP]
            is_in_loop = block.parent is not None and block.parent.parent is not None
            self._move(piece, block, closed_in_loops if is_in_loop else closed)

    def _is_loaded(self, piece: Piece) -> bool:
        """Whether it begins with a load or a reload, ends in that block, and is free to move."""
        block, first = self.numbering.problem.block_of[piece.start // STEP], piece.uses[0]
        if piece.end > block.end:
            return False
        if is_spilled(piece.variable):
            return bool(first & READS) and not any(use & HINTED for use in piece.uses)
        row = description_of(self.numbering.ops[first >> USE_BITS][0].mir_name)
        is_load = row is not None and row.may_load and not first & READS
        return is_load and self.copies.movable(piece.variable.name) is piece

    def _move(self, piece: Piece, block: BasicBlock, closed: int) -> None:
        occupancy, choices, old = self.assignment.occupancy, piece.variable.choices, piece.unit or 0

        @cache
        def idle_since(unit: int) -> int:
            parts = range(unit, unit + choices.width)
            return max(block.start, *(occupancy.last_busy(each, piece.start) for each in parts))

        occupancy.unassign(piece)
        candidates = choices.units if idle_since(old) > block.start else ()
        units = occupancy.outside(piece, candidates, closed | occupancy.clobbered(piece.ranges))
        same_bank = (unit for unit in units if (unit - old) % self.period == 0)
        better = [unit for unit in same_bank if idle_since(unit) < idle_since(old)]
        unit = occupancy.first_free(piece, sorted(better, key=idle_since), 0)
        occupancy.assign(piece, old if unit is None else unit)
