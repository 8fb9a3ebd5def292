"""DPP, by which a vector instruction takes its first operand from another lane."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..instruction import Instruction
from ..operands import Operand
from ..semantics.permutations import dpp8_source, dpp_source
from ..values import Column
from ..wave import Lanes, Wave

_DPP8_FETCHES_INACTIVE = (1, 0xEA)


@dataclass(frozen=True)
class _Pattern:
    origins: Sequence[int | None]
    """By lane."""
    fetches_inactive: bool

    @staticmethod
    def of(instruction: Instruction) -> _Pattern | None:
        number, everyone = instruction.number, range(instruction.program.wave_size)
        if "dpp8" in instruction.fields:
            origins = [dpp8_source(number("dpp8"), lane) for lane in everyone]
            return _Pattern(origins, number("fi") in _DPP8_FETCHES_INACTIVE)
        if "dpp_ctrl" in instruction.fields:
            origins = [dpp_source(number("dpp_ctrl"), lane) for lane in everyone]
            return _Pattern(origins, bool(number("fi")))
        return None

    def lanes_with_source(self, wave: Wave) -> set[int]:
        readable = set(wave.everyone if self.fetches_inactive else wave.active)
        return {lane for lane, origin in enumerate(self.origins) if origin in readable}


@dataclass(frozen=True)
class _Permuted(Operand):
    source: Operand
    bits: int
    pattern: _Pattern

    def slice(self, offset: int, bits: int) -> Operand:
        return replace(self, source=self.source.slice(offset, bits), bits=bits)

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        values, valid = self.source.read(wave, wave.everyone), self.pattern.lanes_with_source(wave)
        return [values[self.pattern.origins[lane] or 0] if lane in valid else 0 for lane in lanes]


def permuted(instruction: Instruction, name: str) -> Operand:
    """A source, as it is after any DPP."""
    source = instruction.operand(name)
    pattern = _Pattern.of(instruction) if name == "src0" else None
    return source if pattern is None else _Permuted(source, source.bits, pattern)


def written_lanes(instruction: Instruction) -> Callable[[Wave], Lanes]:
    """A lane that DPP masks off keeps its old value. So does one without a source, unless
    `bound_ctrl` has it read zero."""
    if "dpp_ctrl" not in instruction.fields or (pattern := _Pattern.of(instruction)) is None:
        return lambda wave: wave.active
    rows, banks = instruction.number("row_mask"), instruction.number("bank_mask")
    enabled = {lane for lane in range(64) if rows >> lane // 16 & banks >> lane // 4 % 4 & 1}
    reads_zero = instruction.number("bound_ctrl")

    def lanes(wave: Wave) -> Lanes:
        written = enabled if reads_zero else enabled & pattern.lanes_with_source(wave)
        return tuple(lane for lane in wave.active if lane in written)

    return lanes
