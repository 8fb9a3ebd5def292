"""What the two compilers make of a method. It is plain data, and holds no address."""

from typing import NamedTuple

from .pieces import Piece

ALARM_SIZE = 16
RECEIVER_SAMPLES = 8


class LoopHook(NamedTuple):
    """The instructions that count a loop's turns. A jump over their start takes the loop over."""

    start: int
    end: int


class Counters:
    """By bytecode offset: the offsets of one method's counters, and of places in JET's code.

    A plain counter has 64 bits. An alarm has two such words: what is left, which counts down, and
    what has been granted in all. When it runs out, `ld_hot` grants half as much again.
    """

    entries = 0

    def __init__(self, loops: list[int], falls: list[int], arrivals: list[int]) -> None:
        self.size = ALARM_SIZE
        self.loops = {offset: self._reserve(ALARM_SIZE) for offset in loops}
        self.falls = {offset: self._reserve(8) for offset in falls}
        """How often an `if` fell through."""
        self.arrivals = {offset: self._reserve(8) for offset in arrivals}
        self.receivers: dict[int, int] = {}
        """A 32-bit position, and then a ring of the last receivers' classes."""
        self.block_code: dict[int, int] = {}
        self.hooks: dict[int, LoopHook] = {}
        self.unlocking_pad: int | None = None

    def add_ring(self, offset: int) -> int:
        self.receivers[offset] = self._reserve(8 + 4 * RECEIVER_SAMPLES)
        return self.receivers[offset]

    def _reserve(self, size: int) -> int:
        self.size += size
        return self.size - size


class MethodCode(NamedTuple):
    piece: Piece
    bytecode_size: int
    counters: Counters | None = None
    """Only JET's code has any."""


class LoopCode(NamedTuple):
    """OPT's code for a part of a loop. It fits one `MethodCode` of JET's."""

    piece: Piece
    bytecode_size: int
    header: int
    blocks: frozenset[int]
    exits: list[int]
    """The offsets of the blocks at which JET's code may go on."""
    way_in: Piece
    ways_out: Piece | None
