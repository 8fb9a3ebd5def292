"""The state of a wavefront, and of its work-group."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from xdsl.ir import Operation

from ...dialects.mach import Instr
from .functions import Function
from .memory import APERTURE_SIZE, PRIVATE_BASE, SHARED_BASE, Memory, Region, Scratch, Span
from .races import Races
from .values import UNDEFINED, Column, defined, ones

Cell = Hashable
"""Names a word: a string for a physical register, or a tuple for a word of a virtual register or
of a spill slot. Tuples belong to the running function."""
Lanes = tuple[int, ...]
"""In rising order."""


@lru_cache(maxsize=4096)
def lanes_of(mask: int) -> Lanes:
    return tuple(lane for lane in range(mask.bit_length()) if mask >> lane & 1)


class State(Enum):
    RUNNING = auto()
    YIELDING = auto()
    """It may be waiting for another wave's store."""
    AT_BARRIER = auto()
    ENDED = auto()


@dataclass
class Group:
    memory: Memory
    lds: Region
    races: Races = field(default_factory=Races)


@dataclass
class Frame:
    function: Function
    call: Instr | None = None
    callers_scalars: dict[Cell, int] = field(default_factory=dict[Cell, int])
    callers_vectors: dict[Cell, Column] = field(default_factory=dict[Cell, Column])
    arguments_address: int = 0
    """This and the next are in a lane's scratch."""
    locals_address: int = 0


class Wave:
    """Columns are never changed in place, so a copy of a table is a snapshot."""

    def __init__(self, group: Group, number: int, size: int, kernel: Function) -> None:
        self.group = group
        self.number = number
        self.size = size
        self.everyone = lanes_of(ones(size))
        self.unwritten: Column = [UNDEFINED] * size
        self.scalars: dict[Cell, int] = {}
        self.vectors: dict[Cell, Column] = {}
        self.mode = kernel.mode
        self.scratch = [Scratch() for _ in range(size)]
        self.frames = [Frame(kernel)]
        self.state = State.RUNNING
        self.next: Operation | None = kernel.start
        self.steps = 0
        self.undefined_load: Span | None = None
        """Where the current instruction loaded undefined bits from, and where it stored some."""
        self.undefined_stores: list[Span] = []

    @property
    def exec(self) -> int:
        mask = self.scalars.get("exec_lo", UNDEFINED)
        if self.size == 64:
            mask |= self.scalars.get("exec_hi", UNDEFINED) << 32
        return defined(mask, "runs with an undefined EXEC")

    @property
    def active(self) -> Lanes:
        return lanes_of(self.exec)

    def set_word(self, cell: Cell, lanes: Lanes, values: Column) -> None:
        if len(lanes) < self.size:
            merged = list(self.vectors.get(cell, self.unwritten))
            for lane, value in zip(lanes, values, strict=True):
                merged[lane] = value
            values = merged
        self.vectors[cell] = values

    def find(self, lane: int, address: int) -> tuple[Region, int]:
        """What a lane reaches at an address, and the offset there."""
        if SHARED_BASE <= address < PRIVATE_BASE:
            return self.group.lds, address - SHARED_BASE
        if PRIVATE_BASE <= address < PRIVATE_BASE + APERTURE_SIZE:
            return self.scratch[lane], address - PRIVATE_BASE
        return self.group.memory.find(address)
