"""DPP, by which a vector instruction takes its first operand from another lane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..instruction import Instruction, Step
from ..operands import Operand
from ..semantics.permutations import dpp8_source, dpp_source
from ..values import Column, lacking
from ..wave import Lanes, Wave
from .computation import Computation, run_together

_DPP8_FETCHES_INACTIVE = (1, 0xEA)


@dataclass(frozen=True)
class _Permuted(Operand):
    source: Operand
    bits: int
    origins: Sequence[int | None]
    """By lane."""
    fetches_inactive: bool

    def valid_lanes(self, wave: Wave) -> set[int]:
        readable = set(wave.everyone if self.fetches_inactive else wave.active)
        return {lane for lane, origin in enumerate(self.origins) if origin in readable}

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        values, valid = self.source.read(wave, wave.everyone), self.valid_lanes(wave)
        return [values[self.origins[lane] or 0] if lane in valid else 0 for lane in lanes]


def across_lanes(instruction: Instruction, computations: Sequence[Computation]) -> Step:
    """A lane that is masked off keeps its old value. So does one without a valid source, unless
    `bound_ctrl` has it read zero."""
    if instruction.name.startswith(("V_DOT2", "V_PK_", "V_CVT_PK")):
        raise lacking("DPP on packed operands")
    number, everyone = instruction.number, range(instruction.program.wave_size)
    if "dpp8" in instruction.fields:
        origins = [dpp8_source(number("dpp8"), lane) for lane in everyone]
        fetches_inactive, reads_zero = number("fi") in _DPP8_FETCHES_INACTIVE, True
        enabled = set(everyone)
    else:
        origins = [dpp_source(number("dpp_ctrl"), lane) for lane in everyone]
        fetches_inactive, reads_zero = bool(number("fi")), bool(number("bound_ctrl"))
        rows, banks = number("row_mask"), number("bank_mask")
        enabled = {lane for lane in everyone if rows >> lane // 16 & banks >> lane // 4 % 4 & 1}
    first, *others = computations[0].sources
    permuted = _Permuted(first, first.bits, origins, fetches_inactive)
    computations = [replace(each, sources=[permuted, *others]) for each in computations]

    def step(wave: Wave) -> None:
        written = enabled if reads_zero else enabled & permuted.valid_lanes(wave)
        run_together(computations, wave, tuple(lane for lane in wave.active if lane in written))

    return step
