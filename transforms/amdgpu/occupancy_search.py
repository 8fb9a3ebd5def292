"""Looks for an assignment that spills nothing, and then for one that lets more waves run."""

from __future__ import annotations

from collections.abc import Container, Iterator

from ...analysis.registers import mask_of
from ...dialects.gcn import WWMState
from ...dialects.gcn.banks import Bank
from ...dialects.gcn.envelope import is_kernel
from ...dialects.gcn.machine import GCNMachine
from ...dialects.gcn.subtarget import Subtarget
from ..mach.allocator import Assignment
from ..mach.allocator.joining import Copies
from ..mach.allocator.packing import Packer, is_spilled
from ..mach.allocator.pressure import Pressure
from ..mach.allocator.ranges import live_ranges
from ..mach.allocator.spill_pieces import tidy_spills
from ..mach.numbering import Numbering
from .dual_issue import DualIssue
from .early_loads import EarlyLoads

_WORTH_A_WAVE = 0.03
"""The share by which copies may lengthen the code, and its run, for one more wave."""
_MOST_SPLITS = 2
"""How many ways to divide a unified file are tried for each occupancy."""


class VectorFile:
    """A numbered function's registers, as masks of units, and the pressure on them."""

    def __init__(self, numbering: Numbering) -> None:
        machine = numbering.machine
        assert isinstance(machine, GCNMachine)
        self.numbering, self.words = numbering, machine.banks
        self.subtarget = Subtarget.of(numbering.function)
        self.pressure = Pressure(numbering.problem, live_ranges(numbering.problem))
        self.units_per_word = 4 // machine.word_size
        self.open = mask_of(numbering.open_units)
        self.banks = {bank: self.above(bank, 0) for bank in Bank}

    def above(self, bank: Bank, count: int) -> int:
        """The units of a bank after its first `count` words."""
        if not (words := self.words[bank][count:]):
            return 0
        return (1 << len(words) * self.units_per_word) - 1 << self.numbering.file.units(words[0])[0]

    def words_up_to_last(self, bank: Bank, units: int) -> int:
        mask = self.banks[bank]
        count = (units & mask).bit_length() - (mask & -mask).bit_length() + 1
        return -(-count // self.units_per_word) if units & mask else 0

    def _excesses(self, closed: int, without: Container[int] = ()) -> Iterator[list[int]]:
        """Of what only one bank can hold, and of everything."""
        for units in {*filter(None, self.banks.values()), sum(self.banks.values())}:
            names = (name for name in self.pressure.confined_to(units) if name not in without)
            yield self.pressure.excess(names, units & self.open & ~closed)

    def has_room(self, closed: int = 0) -> bool:
        return all(max(each) <= 0 for each in self._excesses(closed))

    def crowded_points(self, without: Container[int] = ()) -> bytearray:
        excesses = zip(*self._excesses(0, without), strict=True)
        return bytearray(max(each) > 0 for each in excesses)


class Search:
    def __init__(self, file: VectorFile) -> None:
        self.file, self.subtarget = file, file.subtarget
        self.assignment = Assignment(file.numbering.problem, file.pressure.ranges)
        self.copies = Copies(self.assignment)
        # One more callee-saved register would cost a save and a restore.
        self.closed = self.assignment.occupancy.unopened
        if self.spills and file.has_room(self.closed):
            Packer(self.assignment, self.closed, unspills=True).pack()

    @property
    def spills(self) -> bool:
        return any(is_spilled(each) for each in self.assignment.variables if each)

    def improve(self) -> None:
        """Afterwards, no register beyond those in use is open."""
        self.copies.join(self._unused())
        while any(self._try(closed) for closed in self._next_limits()):
            pass
        if self.subtarget.has_dual_issue:
            DualIssue(self.file.numbering, self.assignment, self.copies).recolour(self._costly())
        unused = self._unused()
        costly = self._costly() if self._may_spread() else unused
        self.assignment.occupancy.unopened |= unused
        tidy_spills(self.assignment)
        EarlyLoads(self.file.numbering, self.assignment, self.copies).recolour(unused, costly)

    def _may_spread(self) -> bool:
        """Callers and callees are counted together, and llc gives free AGPRs to what spills."""
        has_calls = bool(self.assignment.occupancy.calls)
        return is_kernel(self.file.numbering.function) and not has_calls and not self.spills

    def _unused(self) -> int:
        beyond = sum(self.file.above(bank, count) for bank, count in self._counts().items())
        return beyond | self.assignment.occupancy.unopened

    def _costly(self) -> int:
        """The units that would cost a wave, or a save."""
        file, subtarget, counts = self.file, self.subtarget, self._counts()
        vgprs, agprs = counts[Bank.VGPR], counts[Bank.AGPR]
        added = self._moved_down() + (agprs > 0 and subtarget.generation.copies_agprs_through_vgpr)
        limits = subtarget.limits_for(subtarget.occupancy(vgprs + added, agprs))
        fitting = [each for each in limits if each[0] >= vgprs + added and each[1] >= agprs]
        # What a unified file has to spare goes to VGPRs, as far as their budget reaches.
        most_vgprs, most_agprs = min(
            fitting, key=lambda each: abs(each[0] - subtarget.vgpr_budget), default=(0, 0)
        )
        beyond = file.above(Bank.VGPR, max(most_vgprs - added, vgprs))
        beyond |= file.above(Bank.AGPR, max(most_agprs, agprs) if agprs else 0)
        return beyond | self.assignment.occupancy.unopened

    def _moved_down(self) -> int:
        """How many whole-wave registers LLVM's prologue will put just above those in use."""
        file = self.file
        beyond = file.above(Bank.VGPR, self._counts()[Bank.VGPR])
        reserved = WWMState.of(file.numbering.function).reserved
        return sum(beyond >> file.numbering.file.units(each)[0] & 1 for each in reserved)

    def _copied(self) -> tuple[int, float]:
        """The units that copies still move: in the code, and as it runs."""
        left = [each for each in self.assignment.problem.affinities if self.copies.remains(each)]
        return sum(each.width for each in left), self.copies.cost(left)

    def _counts(self) -> dict[Bank, int]:
        timelines = self.assignment.occupancy.timelines
        used = mask_of(unit for unit, each in enumerate(timelines) if len(each.starts) > 1)
        return {bank: self.file.words_up_to_last(bank, used) for bank in Bank}

    def _next_limits(self) -> Iterator[int]:
        """What to close for one more wave."""
        file, subtarget, counts = self.file, self.subtarget, self._counts()
        vgprs, agprs = counts[Bank.VGPR], counts[Bank.AGPR]
        spares = (1, 0) if agprs and subtarget.generation.copies_agprs_through_vgpr else (0,)
        for added in (self._moved_down() + spare for spare in spares):
            waves = subtarget.occupancy(vgprs + added, agprs) + 1
            if waves > subtarget.generation.most_waves:
                continue
            nearest = sorted(subtarget.limits_for(waves), key=lambda each: abs(each[1] - agprs))
            for most_vgprs, most_agprs in nearest[: _MOST_SPLITS if agprs else 1]:
                closed = file.above(Bank.VGPR, max(most_vgprs - added, 0))
                yield closed | file.above(Bank.AGPR, most_agprs) | self.closed

    def _try(self, closed: int) -> bool:
        if not self.file.has_room(closed):
            return False
        problem, before = self.assignment.problem, self._copied()
        counts = self._counts()
        packer = Packer(self.assignment, closed)
        if not packer.pack():
            return False
        self.copies.join(closed)
        sizes = len(problem.code), sum(block.frequency for block in problem.block_of)
        allowed = _WORTH_A_WAVE * self.file.units_per_word
        changes = zip(before, self._copied(), sizes, strict=True)
        if counts != self._counts() and all(new - old <= allowed * n for old, new, n in changes):
            return True
        packer.undo()
        return False
