"""What an instruction reads and writes: some bits of a register, or a constant.

Each gives or takes a column for the lanes that it is asked about. Halves, SDWA's bytes and the
words of a tuple are all slices.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from ...dialects.gcn import TARGET, words_of
from ...dialects.mach import Reg, register_table
from ...dialects.mach.tables import RegisterTable
from .memory import APERTURE_SIZE, PRIVATE_BASE, SHARED_BASE
from .values import UNDEFINED, Column, Fault, lacking, ones, sign_extended, with_flags
from .wave import Cell, Lanes, Wave

FIRST_LANE: Lanes = (0,)
"""The lanes of a scalar instruction."""
_WORD_MASK = with_flags(32)
_BIT_MASK = with_flags(1)
_VECTOR_BANKS = ("vgpr", "agpr")


class Operand(ABC):
    bits: int

    @abstractmethod
    def read(self, wave: Wave, lanes: Lanes) -> Column: ...

    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        raise Fault("needs a register for its result")

    def slice(self, offset: int, bits: int) -> Operand:
        raise Fault("needs a register or a constant")

    def get(self, wave: Wave) -> int:
        return self.read(wave, FIRST_LANE)[0]

    def set(self, wave: Wave, value: int) -> None:
        self.write(wave, FIRST_LANE, (value,))


@dataclass(frozen=True)
class Constant(Operand):
    value: int
    bits: int = 64

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        return [self.value] * len(lanes)

    def slice(self, offset: int, bits: int) -> Self:
        return replace(self, value=self.value >> offset & ones(bits), bits=bits)


class Null(Constant):
    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        pass


@dataclass(frozen=True)
class SlotAddress(Operand):
    offset: int
    is_argument: bool
    bits: int = 32

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        frame = wave.frames[-1]
        base = frame.arguments_address if self.is_argument else frame.locals_address
        return [base + self.offset & ones(self.bits)] * len(lanes)

    def slice(self, offset: int, bits: int) -> Operand:
        return super().slice(offset, bits) if offset else replace(self, bits=bits)


@dataclass(frozen=True)
class Register(Operand):
    """One that is read or written is a pair, a word, or lies within a word."""

    cells: tuple[Cell, ...]
    bits: int
    offset: int = 0

    def slice(self, offset: int, bits: int) -> Self:
        if offset + bits > self.bits:
            raise Fault(f"needs {offset + bits} bits of a register that has {self.bits}")
        first, start = divmod(self.offset + offset, 32)
        cells = self.cells[first : first + (start + bits + 31) // 32]
        return type(self)(cells, bits, start)

    def displaced(self, words: int) -> Self:
        """The register that lies so many words further on."""

        def moved(cell: Cell) -> Cell:
            if isinstance(cell, tuple):
                return cell[0], cell[1] + words
            return re.sub(r"\d+", lambda number: str(int(number[0]) + words), str(cell))

        return replace(self, cells=tuple(map(moved, self.cells)))


class ScalarRegister(Register):
    def get(self, wave: Wave) -> int:
        value = wave.scalars.get(self.cells[0], UNDEFINED)
        if self.bits > 32:
            return value | wave.scalars.get(self.cells[1], UNDEFINED) << 32
        return value if self.bits == 32 else value >> self.offset & with_flags(self.bits)

    def set(self, wave: Wave, value: int) -> None:
        if self.bits > 32:
            wave.scalars[self.cells[1]] = value >> 32 & _WORD_MASK
        elif self.bits < 32:
            old = wave.scalars.get(self.cells[0], UNDEFINED)
            value = old & ~(with_flags(self.bits) << self.offset) | value << self.offset
        wave.scalars[self.cells[0]] = value & _WORD_MASK

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        return [self.get(wave)] * len(lanes)

    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        self.set(wave, values[0])


class VectorRegister(Register):
    def _word(self, wave: Wave, lanes: Lanes, index: int) -> Column:
        word = wave.vectors.get(self.cells[index], wave.unwritten)
        return word if len(lanes) == wave.size else [word[lane] for lane in lanes]

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        low = self._word(wave, lanes, 0)
        if self.bits == 32:
            return low
        if self.bits > 32:
            return [a | b << 32 for a, b in zip(low, self._word(wave, lanes, 1), strict=True)]
        offset, mask = self.offset, with_flags(self.bits)
        return [value >> offset & mask for value in low]

    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        if self.bits > 32:
            wave.set_word(self.cells[1], lanes, [value >> 32 & _WORD_MASK for value in values])
            values = [value & _WORD_MASK for value in values]
        elif self.bits < 32:
            offset, kept = self.offset, ~(with_flags(self.bits) << self.offset)
            olds = self._word(wave, lanes, 0)
            values = [old & kept | new << offset for old, new in zip(olds, values, strict=True)]
        wave.set_word(self.cells[0], lanes, values)


@dataclass(frozen=True)
class LaneMask(Operand):
    """A scalar as a bit for each lane. Writing it clears the bits of the other lanes."""

    scalar: Operand
    bits: int = 1

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        mask = self.scalar.get(wave)
        return [mask >> lane & _BIT_MASK for lane in lanes]

    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        self.scalar.set(wave, sum(bit << lane for lane, bit in zip(lanes, values, strict=True)))


@dataclass(frozen=True)
class WithSign(Operand):
    """A source with the modifiers `abs` and `neg`."""

    source: Operand
    bits: int
    is_absolute: bool
    is_negated: bool

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        kept = ~(_BIT_MASK << self.bits - 1) if self.is_absolute else -1
        flipped = 1 << self.bits - 1 if self.is_negated else 0
        return [value & kept ^ flipped for value in self.source.read(wave, lanes)]


@dataclass(frozen=True)
class Extended(Operand):
    """A source, made wider."""

    source: Operand
    bits: int
    is_signed: bool

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        values = self.source.read(wave, lanes)
        if not self.is_signed:
            return values
        return [sign_extended(value, self.source.bits, self.bits) for value in values]


@dataclass(frozen=True)
class Narrowed(Operand):
    """The low bits of a result go to `offset` in a target, with zeros below them. Above them
    come zeros or their sign."""

    target: Operand
    bits: int
    is_signed: bool = False
    offset: int = 0

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        return self.target.slice(self.offset, self.bits).read(wave, lanes)

    def write(self, wave: Wave, lanes: Lanes, values: Column) -> None:
        mask, width = with_flags(self.bits), self.target.bits - self.offset
        values = [value & mask for value in values]
        if self.is_signed:
            values = [sign_extended(value, self.bits, width) for value in values]
        self.target.write(wave, lanes, [value << self.offset for value in values])


SCC = ScalarRegister(("scc",), 1)
M0 = ScalarRegister(("m0",), 32)
VCC = ScalarRegister(words_of("vcc"), 64)
EXEC = ScalarRegister(words_of("exec"), 64)

_SPECIAL: dict[str, Operand] = {
    "scc": SCC,
    "sgpr_null": Null(0),
    "sgpr_null64": Null(0),
    "src_shared_base": Constant(SHARED_BASE),
    "src_private_base": Constant(PRIVATE_BASE),
    "src_shared_limit": Constant(SHARED_BASE + APERTURE_SIZE - 1),
    "src_private_limit": Constant(PRIVATE_BASE + APERTURE_SIZE - 1),
}


def registers() -> RegisterTable:
    table = register_table(TARGET)
    assert table is not None
    return table


def physical(name: str) -> Operand:
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name.startswith("src_"):
        raise lacking(f"the register ${name}")
    kind = VectorRegister if name.startswith(_VECTOR_BANKS) else ScalarRegister
    cells = words_of(name)
    if name.endswith(("_lo16", "_hi16")):
        return kind(cells, 16, 16 if name.endswith("_hi16") else 0)
    return kind(cells, 32 * len(cells))


@lru_cache(maxsize=1 << 16)
def register_operand(register: Reg) -> Operand:
    if isinstance(register.name, str):
        whole = physical(register.name)
    else:
        described = registers().register_class(register.class_name)
        if described is None or not described.registers:
            raise lacking(f"a virtual register of class `{register.class_name}`")
        is_vector = described.registers[0].startswith(_VECTOR_BANKS)
        cells = tuple((register.name, word) for word in range((described.bits + 31) // 32))
        whole = (VectorRegister if is_vector else ScalarRegister)(cells, described.bits)
    if register.sub is None:
        return whole
    index = registers().index(register.sub)
    return whole.slice(index.offset, index.size)
