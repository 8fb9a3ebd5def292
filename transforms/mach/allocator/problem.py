"""A function as the allocator sees it: numbers, with no knowledge of any IR or CPU.

A *name* is a register unit if it is below `Problem.unit_count`, and else a virtual register.
Instructions are numbered in one line in which every loop is an interval. Instruction `i` has
four *points*, from `4 * i`: it reads, it clobbers, it writes, and it is done. A range of points
is half open. Moves stand only between instructions.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

READ, CLOBBER, WRITE, DONE = range(4)
STEP = 4

Range = tuple[int, int]
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Choices:
    """Where a virtual register may live."""

    units: tuple[int, ...]
    """The first unit of each register, the best first."""
    width: int
    """How many consecutive units a register has."""
    spill_size: int
    lost_at_calls: frozenset[int] = frozenset()
    """The units that a call does not clobber, but keeps too little of."""

    @cached_property
    def members(self) -> frozenset[int]:
        return frozenset(self.units)

    @cached_property
    def mask(self) -> int:
        """A bit for each unit of any of the registers."""
        return reduce(or_, ((1 << self.width) - 1 << unit for unit in self.units), 0)

    @cached_property
    def across_calls(self) -> Choices:
        kept = tuple(unit for unit in self.units if unit not in self.lost_at_calls)
        return Choices(kept, self.width, self.spill_size)


class Instruction:
    """What one instruction does to names. Reserved registers are left out."""

    __slots__ = ("clobbers", "copies", "early", "is_fence", "reads", "ties", "writes")

    def __init__(self, reads: list[int], writes: list[int]) -> None:
        self.reads = reads
        self.writes = writes
        self.early: Sequence[int] = ()
        """Those of `writes` that may share no register with a read."""
        self.ties: Sequence[Pair] = ()
        """A written and a read name that share a register. The read one must end here."""
        self.copies: Sequence[Pair] = ()
        """If the instruction is a parallel copy, which needs no registers: `(written, read)`."""
        self.clobbers = 0
        """A bit for each unit that is lost."""
        self.is_fence = False
        """A register that holds a spilled value may not be kept across this instruction."""


@dataclass(eq=False, slots=True)
class Region:
    """A block, a loop or the whole function: an interval of points."""

    parent: Region | None
    frequency: float
    """How often control enters it."""
    start: int = 0
    end: int = 0


@dataclass(eq=False, slots=True)
class BasicBlock(Region):
    """Its first instruction is a label, which does nothing, and its last a terminator."""

    successors: Sequence[BasicBlock] = ()
    is_landing_pad: bool = False
    """An exception leads here. Its label clobbers every register."""
    has_frame: bool = True
    """Otherwise it leads to an exit that no call reaches, and can run without a prologue."""


class Affinity(NamedTuple):
    """At `instruction`, a move is saved if `first` starts `offset` units after `second`."""

    instruction: int
    first: int
    second: int
    offset: int = 0
    width: int = 1
    """The units that it moves."""


@dataclass
class Problem:
    unit_count: int
    choices: list[Choices | None]
    """By name. A unit has none, and neither has a word of a tuple."""
    callee_saved: int = 0
    """A bit for each unit that costs a save and a restore when it is first used."""
    saving_cost: float = 2
    """Of that save and restore, in spills and reloads."""
    has_lanes: bool = False
    """Spilled values are stored at each definition, and held in registers only within blocks."""
    code: list[Instruction] = field(default_factory=list[Instruction])
    blocks: list[BasicBlock] = field(default_factory=list[BasicBlock])
    block_of: list[BasicBlock] = field(default_factory=list[BasicBlock])
    """By instruction."""
    constants: dict[int, int] = field(default_factory=dict[int, int])
    """The names that can be computed again in place of a reload, and in how many instructions."""
    words: dict[int, range] = field(default_factory=dict[int, range])
    """For a tuple, a further name for each of its words, which only liveness looks at."""
    pinned: set[int] = field(default_factory=set[int])
    """The names that keep one register for all their life. No copy may join them to another."""
    affinities: list[Affinity] = field(default_factory=list[Affinity])

    def precede_prologue(self, ranges: Sequence[Range]) -> bool:
        """A callee-saved register there, even one that is saved anyway, would bring it forward."""
        for start, _ in ranges:  # noqa: SIM110 (a generator would triple the time)
            if not self.block_of[start >> 2].has_frame:
                return True
        return False


class OutOfRegisters(Exception):
    """One instruction needs more registers than there are."""

    def __init__(self, instruction: int, name: int) -> None:
        super().__init__(instruction, name)
        self.instruction = instruction
        self.name = name
