"""The address that each lane of a memory instruction reaches, in the one space of `memory`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..instruction import Instruction
from ..memory import APERTURE_SIZE, PRIVATE_BASE, SHARED_BASE
from ..operands import Extended, Operand
from ..values import WORD, Column, UndefinedUse, all_defined, defined, is_defined, lacking, ones
from ..wave import Lanes, Wave

Addresses = Sequence[int | None]
"""None is out of a buffer's range, where a load gives zero and a store is dropped."""
Addressing = Callable[[Wave, Lanes], Addresses]

_SCALED_OFFSET = 1 << 11
"""In `cpol`."""
_UNCHECKED = 2
"""As a descriptor's `OOB_SELECT`, from gfx10 on."""


def _sums(parts: Sequence[Operand], offset: int, wave: Wave, lanes: Lanes) -> Column:
    totals = [offset] * len(lanes)
    for part in parts:
        column = part.read(wave, lanes)
        if not all_defined(column):
            lane = next(n for n, value in zip(lanes, column, strict=True) if not is_defined(value))
            raise UndefinedUse(f"has an undefined address in lane {lane}")
        totals = [total + value for total, value in zip(totals, column, strict=True)]
    return totals


def _linear(parts: Sequence[Operand], offset: int, base: int, bits: int) -> Addressing:
    mask = ones(bits)
    return lambda wave, lanes: [base + (each & mask) for each in _sums(parts, offset, wave, lanes)]


def in_lds(address: Operand, offset: int) -> Addressing:
    return _linear([address], offset, SHARED_BASE, 32)


@dataclass(frozen=True)
class _Scaled(Operand):
    index: Operand
    factor: int
    bits: int = 64

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        mask = ones(64)
        indices = self.index.read(wave, lanes)
        return [each * self.factor & mask if is_defined(each) else each for each in indices]


def _index(instruction: Instruction, name: str, size: int) -> Operand:
    """What is added to a base. On gfx1250 a lane's is signed, and it may count whole accesses."""
    index = instruction.operand(name, 32)
    if name == "vaddr" and instruction.program.is_gfx125x:
        index = Extended(index, 64, is_signed=True)
    is_scaled = name != "saddr" and instruction.number("cpol") & _SCALED_OFFSET
    return _Scaled(index, size) if is_scaled else index


def addressing_of(instruction: Instruction, size: int, part: range | None = None) -> Addressing:
    """Of an access of `size` bytes, or of some of them."""
    part = part or range(size)
    offset = instruction.number("offset") + part.start
    if instruction.name.startswith("DS_"):
        return in_lds(instruction.operand("addr", 32), offset)
    if "BUFFER" in instruction.name:
        return _in_buffer(instruction, offset, len(part))
    names = [name for name in ("sbase", "saddr", "vaddr", "soffset") if name in instruction.fields]
    if instruction.name.startswith("SCRATCH"):
        return _linear(
            [_index(instruction, name, size) for name in names], offset, PRIVATE_BASE, 32
        )
    base, *others = names
    parts = [instruction.operand(base, 64), *(_index(instruction, name, size) for name in others)]
    anywhere = _linear(parts, offset, 0, 64)
    if base == "sbase" and size >= 4:  # A scalar load of words ignores the low bits.
        return lambda wave, lanes: [(address or 0) & ~3 for address in anywhere(wave, lanes)]
    return anywhere


def _in_buffer(instruction: Instruction, offset: int, size: int) -> Addressing:
    if instruction.program.is_gfx125x:
        raise lacking("a buffer descriptor of gfx1250")
    is_scalar = instruction.name.startswith("S_")
    descriptor = instruction.register("sbase" if is_scalar else "srsrc")
    words = [descriptor.slice(at, 32) for at in (0, 32, 64, 96)]
    scalar = [instruction.operand("soffset", 32)] if "soffset" in instruction.fields else []
    index: list[Operand] = []
    checked, unchecked = (scalar, []) if is_scalar else ([], scalar)
    if "IDXEN" in instruction.name or "BOTHEN" in instruction.name:
        index = [instruction.operand("vaddr", 32)]
    if "OFFEN" in instruction.name or "BOTHEN" in instruction.name:
        checked = [instruction.operand("vaddr").slice(32 * len(index), 32)]
    major = instruction.program.major

    def addresses(wave: Wave, lanes: Lanes) -> Addresses:
        if not lanes:
            return []
        low, high, records, flags = (
            defined(word.get(wave), "has an undefined buffer descriptor") for word in words
        )
        base = (high & 0xFFFF) << 32 | low
        shift = _sums(unchecked, 0, wave, lanes[:1])[0]
        offsets = [each & WORD for each in _sums(checked, offset, wave, lanes)]
        if PRIVATE_BASE <= base < PRIVATE_BASE + APERTURE_SIZE:
            start = (base - PRIVATE_BASE + shift) // wave.size
            return [PRIVATE_BASE + (start + each & WORD) for each in offsets]
        if high >> 30 or flags >> 23 & 1:
            raise lacking("a swizzled buffer")
        stride, indices = high >> 16, _sums(index, 0, wave, lanes)

        def is_in_range(record: int, byte: int) -> bool:
            if major > 9 and flags >> 28 & 3 == _UNCHECKED:
                return records != 0
            return record < records if stride and index else byte + size <= records * (stride or 1)

        return [
            base + shift + record * stride + byte if is_in_range(record, byte) else None
            for record, byte in zip(indices, offsets, strict=True)
        ]

    return addresses
