"""Chooses registers so that neighbouring instructions can be issued as one, from gfx11 on.

Two simple instructions of a wave of 32 make a pair if one result is in an even VGPR and the other
in an odd one, and their first sources, and their second ones, are in different banks of the four.
llc makes the pairs after allocation, from whatever registers it is given.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, cast

from ...dialects.gcn.banks import description_of
from ...dialects.mach import Reg
from ..mach.allocator import Assignment
from ..mach.allocator.joining import Copies
from ..mach.allocator.occupancy import Occupancy
from ..mach.allocator.problem import STEP, BasicBlock
from ..mach.allocator.variables import Piece
from ..mach.numbering import Numbering

_EITHER = "FMAC_F32 MUL_F32 ADD_F32 SUB_F32 SUBREV_F32 MAX_F32 MIN_F32 MOV_B32"
_SECOND_ONLY = "ADD_U32 LSHLREV_B32 AND_B32"
_CAN_LEAD = {
    f"V_{name}_{encoding}": name in _EITHER.split()
    for name in f"{_EITHER} {_SECOND_ONLY}".split()
    for encoding in ("e32", "e64")
}
_BANKS = {"vdst": 2, "src0": 4, "src1": 4}
_MODIFIERS = ("_modifiers", "clamp", "omod")
_HALVES = 2
BANK_PERIOD = _HALVES * max(_BANKS.values())
"""After this many units, the banks repeat."""
_WINDOW = 12
_ROUNDS = 3


class _Word(NamedTuple):
    name: int
    position: int


class _Apart(NamedTuple):
    """Two words must be in different ones of this many banks."""

    first: _Word
    second: _Word
    banks: int


class _Pair(NamedTuple):
    needs: list[_Apart]
    frequency: float


class DualIssue:
    def __init__(self, numbering: Numbering, assignment: Assignment, copies: Copies) -> None:
        self.numbering, self.assignment, self.copies = numbering, assignment, copies
        self.pairs: dict[int, list[_Pair]] = defaultdict(list)
        """By the name of each value that has a say in them."""
        for block in numbering.problem.blocks:
            if block.parent is not None and block.parent.parent is not None:
                self._pair_up(block)

    def _words(self, index: int) -> dict[str, _Word] | None:
        """The virtual operands of an instruction that can be one of a pair."""
        numbering = self.numbering
        op = numbering.ops[index][0]
        if op.mir_name not in _CAN_LEAD or (row := description_of(op.mir_name)) is None:
            return None
        # llc gives the short encoding, which a pair needs, to what has no modifiers.
        if any(op.field(n) for name, n in row.positions.items() if name.endswith(_MODIFIERS)):
            return None
        found: dict[str, _Word] = {}
        for position, name in numbering.operands[index]:
            if position < len(row.operands) and (role := row.operands[position].name) in _BANKS:
                halves = numbering.word_positions(name, cast(Reg, op.form.data[position]).sub)
                found[role] = _Word(name, halves.start // _HALVES)
        if "src1" in row.positions and "src1" not in found and "src0" in found:
            found["src1"] = found.pop("src0")  # Only the first can be a scalar, so llc swaps them.
        return found

    def _pair_up(self, block: BasicBlock) -> None:
        indices = range(block.start // STEP + 1, block.end // STEP)
        single = {index: words for index in indices if (words := self._words(index))}
        for index in indices:
            if (first := single.pop(index, None)) is None:
                continue
            results = self._cells(self.numbering.problem.code[index].writes)
            for later in range(index + 1, min(index + _WINDOW, indices.stop)):
                instruction = self.numbering.problem.code[later]
                if not results.isdisjoint(instruction.reads):
                    results |= self._cells(instruction.writes)
                elif later in single and self._can_lead(index, later):
                    if (needs := _needs(first, single[later])) is not None:
                        del single[later]
                        for name in {word.name for each in needs for word in each[:2]}:
                            self.pairs[name].append(_Pair(needs, block.frequency))
                        break

    def _cells(self, names: list[int]) -> set[int]:
        """Without the names of tuples, whose words stand for them."""
        return {name for name in names if name not in self.numbering.problem.words}

    def _can_lead(self, *indices: int) -> bool:
        return any(_CAN_LEAD[self.numbering.ops[each][0].mir_name or ""] for each in indices)

    def _vgpr(self, word: _Word, name: int, unit: int) -> int:
        """Where a word is, if `name` starts at `unit`."""
        variable = self.assignment.variables[word.name]
        start = unit if word.name == name else (variable and variable.unit) or 0
        return start // _HALVES + word.position

    def _score(self, name: int, unit: int) -> float:
        """A pair that lacks one more change counts for a little."""
        score = 0.0
        for needs, frequency in self.pairs[name]:
            unmet = sum(
                (self._vgpr(first, name, unit) - self._vgpr(second, name, unit)) % banks == 0
                for first, second, banks in needs
            )
            score += frequency / 4**unmet
        return score

    def recolour(self, closed: int) -> None:
        """A value moves to a free register in a better bank, unless a copy would then remain."""
        for name in list(self.copies.of):
            self._move_apart(name, closed)
        for _ in range(_ROUNDS):
            if not sum(self._move(name, closed) for name in self.pairs):
                break

    def _copied_tuples(self, name: int) -> int:
        """The units at the other ends of a value's copies of several words."""
        units = 0
        for copy in self.copies.of[name]:
            other = self.assignment.variables[copy.second if name == copy.first else copy.first]
            if copy.width > _HALVES and other is not None and other.unit is not None:
                units |= (1 << other.choices.width) - 1 << other.unit
        return units

    def _move_apart(self, name: int, closed: int) -> None:
        """Between tuples that overlap, each move must wait for another, so few of them pair up."""
        if (piece := self.copies.movable(name)) is not None:
            others = self._copied_tuples(name)
            if not Occupancy.outside(piece, [piece.unit or 0], others):
                self._take_first(piece, piece.variable.choices.units, closed | others)

    def _move(self, name: int, closed: int) -> bool:
        if (piece := self.copies.movable(name)) is None:
            return False
        period, old = BANK_PERIOD, piece.unit or 0
        scores = {unit: self._score(name, unit) for unit in range(0, period, _HALVES)}
        units = piece.variable.choices.units
        better = [unit for unit in units if scores[unit % period] > scores[old % period]]
        better.sort(key=lambda unit: -scores[unit % period])
        return bool(better) and self._take_first(piece, better, closed | self._copied_tuples(name))

    def _take_first(self, piece: Piece, units: Sequence[int], closed: int) -> bool:
        """It stays where it is if none of them is free."""
        occupancy, old = self.assignment.occupancy, piece.unit or 0
        occupancy.unassign(piece)
        unit = occupancy.first_free(piece, units, closed | occupancy.clobbered(piece.ranges))
        occupancy.assign(piece, old if unit is None else unit)
        return unit is not None


def _needs(first: dict[str, _Word], second: dict[str, _Word]) -> list[_Apart] | None:
    """None if two words of one value are in the same bank, wherever it is."""
    needs = [_Apart(first[role], second[role], _BANKS[role]) for role in first if role in second]
    for one, other, banks in needs:
        if one.name == other.name and (one.position - other.position) % banks == 0:
            return None
    return needs
