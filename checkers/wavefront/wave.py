"""The state of one wavefront.

A word that nothing has written is `None`, and so is a result that depends on one; it is a fault
only to store it, or to steer by it. A lane mask may be undefined in only some lanes, as when a loop
merges each round's lanes into a mask that starts undefined, so those are tracked bit by bit.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, cast

from ...diagnostics import Error
from ...dialects.gcn import words_of
from ...dialects.gcn.registers import subregister_words
from ...dialects.mach import Entry, FuncOp, Instr, Reg
from .operations import WORD


class Bits(NamedTuple):
    """A number of which only some bits are defined. The others are zero in `value`."""

    value: int
    undefined: int


Word = int | None
Lanes = Sequence[Word]

_WIDTHS = {
    f"{bank}_{32 * width}{suffix}": width
    for bank in ("vgpr", "vreg", "av")
    for width in range(1, 33)
    for suffix in ("", "_align2")
}


class Fault(Error):
    """What the current instruction did wrong."""


@lru_cache(maxsize=1 << 16)
def cells_of(register: Reg) -> tuple[Hashable, ...]:
    """A name for each word of a register."""
    if isinstance(register.name, str):
        return words_of(register.name)
    if register.class_name not in _WIDTHS:
        raise Fault(f"has a virtual register of class `{register.class_name}`, which is no VGPR's")
    width = _WIDTHS[register.class_name]
    words = range(width) if register.sub is None else subregister_words(register.sub, width)
    return tuple((register.name, word) for word in words)


def is_vector(entry: Entry) -> bool:
    return isinstance(entry, Reg) and (entry.is_virtual or str(entry.name).startswith("vgpr"))


def joined(words: Sequence[Word]) -> Word:
    value = 0
    for word in reversed(words):
        if type(word) is not int:
            return None
        value = value << 32 | word
    return value


@dataclass
class Frame:
    """What belongs to one call: its virtual registers and slots, and what it must give back."""

    function: FuncOp
    call: Instr | None = None
    callers_scalars: dict[Hashable, Word] = field(default_factory=dict[Hashable, Word])
    callers_vectors: dict[Hashable, Lanes] = field(default_factory=dict[Hashable, Lanes])
    scalar_slots: dict[Hashable, Word] = field(default_factory=dict[Hashable, Word])
    private: dict[Hashable, Lanes] = field(default_factory=dict[Hashable, Lanes])
    """The words of virtual registers and of scratch slots."""


class Wave:
    """Lists of lanes are never changed in place, so a copy of a table is a snapshot."""

    def __init__(self, size: int, kernel: FuncOp) -> None:
        self.size = size
        self.everyone = (1 << size) - 1
        self.undefined: Lanes = [None] * size
        self.scalars: dict[Hashable, Word] = {}
        self.vectors: dict[Hashable, Lanes] = {}
        self.frames = [Frame(kernel)]

    def scalar(self, entry: Entry, bits: int = 32) -> Word:
        if isinstance(entry, int):
            return entry & (1 << bits) - 1
        if not isinstance(entry, Reg) or is_vector(entry):
            raise Fault("needs a scalar operand")
        return joined([self.scalars.get(cell) for cell in cells_of(entry)[: bits // 32]])

    def set_scalar(self, entry: Entry, value: Word) -> None:
        if not isinstance(entry, Reg) or is_vector(entry):
            raise Fault("needs a scalar result")
        for index, cell in enumerate(cells_of(entry)):
            self.scalars[cell] = None if value is None else value >> 32 * index & WORD

    def bits(self, entry: Entry, width: int) -> Bits:
        """Like `scalar`, but exact in which bits are undefined."""
        if not isinstance(entry, Reg):
            return Bits(self.scalar(entry, width) or 0, 0)
        value = undefined = 0
        for cell in reversed(cells_of(entry)[: width // 32]):
            word = self.scalars.get(cell)
            if word is None:
                word = Bits(0, WORD)
            part = word if isinstance(word, Bits) else Bits(word, 0)
            value, undefined = value << 32 | part.value, undefined << 32 | part.undefined
        return Bits(value, undefined)

    def set_bits(self, entry: Entry, bits: Bits) -> None:
        """A partly defined word is stored as `Bits`, which only moves and masks make use of."""
        self.set_scalar(entry, bits.value)
        for index, cell in enumerate(cells_of(cast(Reg, entry))):
            value, undefined = (each >> 32 * index & WORD for each in bits)
            if undefined:
                self.scalars[cell] = (
                    None if undefined == WORD else cast(Word, Bits(value, undefined))
                )

    def mask(self, entry: Entry) -> Word:
        """A bit for each lane."""
        return self.scalar(entry, self.size)

    @property
    def exec(self) -> int:
        if (mask := self.mask(Reg("exec"))) is None:
            raise Fault("runs with an undefined EXEC")
        return mask

    def special(self, name: str) -> Reg:
        """`vcc` or `exec`, as wide as the wave."""
        return Reg(name if self.size == 64 else f"{name}_lo")

    def word(self, cell: Hashable) -> Lanes:
        table = self.vectors if type(cell) is str else self.frames[-1].private
        return table.get(cell, self.undefined)

    def set_word(self, cell: Hashable, values: Lanes, mask: int) -> None:
        if mask != self.everyone:
            old = self.word(cell)
            values = [values[n] if mask >> n & 1 else old[n] for n in range(self.size)]
        (self.vectors if type(cell) is str else self.frames[-1].private)[cell] = values

    def lanes(self, entry: Entry, bits: int = 32, fill: Word = None) -> Lanes:
        """Of a tuple, `fill` stands for the undefined words."""
        if not isinstance(entry, Reg) or not is_vector(entry):
            return [self.scalar(entry, bits)] * self.size
        words = [self.word(cell) for cell in cells_of(entry)]
        if len(words) == 1:
            return words[0]
        return [
            joined([fill if w is None else w for w in each]) for each in zip(*words, strict=True)
        ]

    def set_lanes(self, entry: Entry, values: Lanes, mask: int) -> None:
        if not isinstance(entry, Reg) or not is_vector(entry):
            raise Fault("needs a vector result")
        for index, cell in enumerate(cells_of(entry)):
            shift = 32 * index
            self.set_word(cell, [None if v is None else v >> shift & WORD for v in values], mask)


class Memory:
    """Buffers of words, far enough apart that a stray access meets none."""

    _SPACING = 1 << 36

    def __init__(self) -> None:
        self.buffers: list[list[Word]] = []
        self._constants: dict[int, int] = {}

    def allocate(self, words: Sequence[Word]) -> int:
        self.buffers.append(list(words))
        return len(self.buffers) * self._SPACING

    def constant(self, value: int) -> int:
        """The address of a 64-bit constant, as in a table of global offsets."""
        if value not in self._constants:
            self._constants[value] = self.allocate([value & WORD, value >> 32])
        return self._constants[value]

    def _find(self, address: int) -> tuple[list[Word], int]:
        number, offset = divmod(address, self._SPACING)
        if not 0 < number <= len(self.buffers) or offset % 4:
            raise Fault(f"reaches the address {address:#x}, which is in no buffer or unaligned")
        return self.buffers[number - 1], offset // 4

    def load(self, address: int) -> Word:
        """A wide load may run past the end of a buffer, where words are undefined."""
        buffer, index = self._find(address)
        return buffer[index] if index < len(buffer) else None

    def store(self, address: int, word: int) -> None:
        buffer, index = self._find(address)
        if index >= len(buffer):
            raise Fault(f"stores word {index} of a buffer of {len(buffer)}")
        buffer[index] = word
