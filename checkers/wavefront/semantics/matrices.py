"""Where the elements of a matrix instruction's operands lie in a wave's registers.

`D = A * B + C`, where A has `size` rows of `depth` elements and B as many such columns. One MFMA
may do that for several independent blocks. AMD's Matrix Instruction Calculator prints the same
layouts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Cell(NamedTuple):
    lane: int
    element: int
    """Counts through the operand's registers, from the low bits of the first."""


@dataclass(frozen=True)
class Shape:
    size: int
    depth: int
    blocks: int
    inputs_per_lane: int
    outputs_per_lane: int

    def input_cell(self, block: int, line: int, k: int) -> Cell:
        """Of element `k` in a row of A or a column of B. On gfx11, later lanes must repeat them.
        gfx12 numbers the elements in another order, but alike in both, so the sums are the same."""
        group, element = divmod(k, self.inputs_per_lane)
        return Cell((group * self.blocks + block) * self.size + line, element)


OutputLayout = Callable[[Shape, int, int, int], Cell]
"""The cell of C and of D, from the block, the row and the column."""


def mfma_layout(height: int) -> OutputLayout:
    """A lane has `height` rows of one column in a run of registers: 1 for `f64`, or else 4."""

    def cell(shape: Shape, block: int, row: int, column: int) -> Cell:
        band, row_in_band = divmod(row, height)
        if shape.size == 4:  # The blocks lie side by side.
            return Cell((band * shape.blocks + block) * 4 + column, row_in_band)
        run, band_in_run = divmod(band, 64 // shape.size)
        first = block * shape.outputs_per_lane // shape.blocks
        return Cell(band_in_run * shape.size + column, first + run * height + row_in_band)

    return cell


def gfx11_wmma_layout(shape: Shape, block: int, row: int, column: int) -> Cell:
    element, group = divmod(row, 16 // shape.outputs_per_lane)
    return Cell(16 * group + column, element)


def gfx12_wmma_layout(shape: Shape, block: int, row: int, column: int) -> Cell:
    lower_half, row_in_half = divmod(row, 8)
    upper_lanes, element = divmod(row_in_half, shape.outputs_per_lane)
    return Cell(32 * upper_lanes + 16 * lower_half + column, element)


def broadcast_block(block: int, cbsz: int, abid: int) -> int:
    """The block of A that a block uses."""
    return (block >> cbsz << cbsz) + abid if cbsz else block


B_LANE_PATTERNS: tuple[Callable[[int], int], ...] = (
    lambda lane: lane,
    lambda lane: lane % 32,
    lambda lane: lane % 32 + 32,
    lambda lane: (lane + 16) % 64,
    lambda lane: lane % 16,
    lambda lane: lane % 16 + 16,
    lambda lane: lane % 16 + 32,
    lambda lane: lane % 16 + 48,
)
"""By `blgp`, the lane whose part of B a lane uses."""
