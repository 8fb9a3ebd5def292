"""MFMA and WMMA, which use and write every lane whatever `EXEC` says."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from operator import mul
from typing import Any, NamedTuple

from ..instruction import Instruction, Step, decodes
from ..operands import Constant, Operand, WithSign
from ..semantics import matrices
from ..semantics.arithmetic import fma_of
from ..semantics.formats import F64, Float, Float8, Format, Integer, format_named
from ..semantics.matrices import Cell, OutputLayout, Shape
from ..values import Fault, all_defined, is_defined, lacking, undefined
from ..wave import Wave
from .vector import NEG, OP_SEL, OP_SEL_HI, modifiers_of

_FORM = re.compile(
    r"V_(?:MFMA|WMMA)_(?P<output>[A-Z]+\d+)_(?P<size>4|16|32)X(?P=size)X(?P<depth>\d+)"
    r"_?(?P<input>F16|BF16|F32|F64|I8|IU8|IU4|FP8|BF8)(?:_(?P<second>FP8|BF8)|_1K|_TIED)?"
)
_FLOAT8_FRACTIONS = {"FP8": 3, "BF8": 2}
_MFMA_LAYOUTS = {32: matrices.mfma_layout(height=4), 64: matrices.mfma_layout(height=1)}


@dataclass(frozen=True)
class _Matrix:
    elements: Sequence[Operand]
    """Those that one lane has."""
    format: Format | Float8

    def read(self, wave: Wave) -> list[Sequence[Any]]:
        """The numbers by element and lane, with None for an undefined one."""
        numbers: list[Sequence[Any]] = []
        for element in self.elements:
            column = element.read(wave, wave.everyone)
            if all_defined(column):
                numbers.append(self.format.decode(column))
            else:
                numbers.append(
                    [self.format.decode([each])[0] if is_defined(each) else None for each in column]
                )
        return numbers


class _Plan(NamedTuple):
    rows: list[list[Cell]]
    """Of A, through all blocks, as are the columns of B."""
    columns: list[list[Cell]]
    outputs: list[tuple[Cell, int, int]]
    """With the row and the column of which each is the product."""


@lru_cache(maxsize=64)
def _plan(shape: Shape, layout: OutputLayout, cbsz: int, abid: int, blgp: int) -> _Plan:
    plan = _Plan([], [], [])
    b_lane = matrices.B_LANE_PATTERNS[blgp]
    for block, line in product(range(shape.blocks), range(shape.size)):
        a_block = matrices.broadcast_block(block, cbsz, abid)
        if not 0 <= a_block < shape.blocks:
            raise Fault("broadcasts a block that it does not have")
        plan.rows.append([shape.input_cell(a_block, line, k) for k in range(shape.depth)])
        cells = (shape.input_cell(block, line, k) for k in range(shape.depth))
        plan.columns.append([Cell(b_lane(cell.lane), cell.element) for cell in cells])
        first = block * shape.size
        plan.outputs.extend(
            (layout(shape, block, line, column), first + line, first + column)
            for column in range(shape.size)
        )
    return plan


def _accumulation(inputs: Format | Float8, output: Format, clamps: bool) -> Callable[..., Any]:
    """Products of narrow floats are summed before any rounding, and wide ones one at a time."""
    if isinstance(inputs, Float) and inputs.bits >= 32:
        fma = fma_of(inputs)

        def one_at_a_time(row: Sequence[float], column: Sequence[float], total: float) -> float:
            for a, b in zip(row, column, strict=True):
                total = inputs.rounded(fma(a, b, total))
            return total

        return one_at_a_time
    if clamps:
        return lambda row, column, total: output.clamped(sum(map(mul, row, column), total))
    return lambda row, column, total: sum(map(mul, row, column), total)


def _matrix(
    operand: Operand, format_: Format | Float8, count: int, stride: int = 0, start: int = 0
) -> _Matrix:
    if isinstance(operand, Constant):
        return _Matrix([operand.slice(0, format_.bits)] * count, format_)
    stride = stride or format_.bits
    return _Matrix([operand.slice(start + n * stride, format_.bits) for n in range(count)], format_)


def _negated(matrix: _Matrix) -> _Matrix:
    elements = [WithSign(each, each.bits, False, True) for each in matrix.elements]
    return _Matrix(elements, matrix.format)


def _input(instruction: Instruction, name: str, kind: str) -> _Matrix:
    register, modifiers = instruction.register(name), modifiers_of(instruction, name)
    if kind.startswith("IU"):  # `neg` marks an operand as signed.
        format_ = Integer(int(kind[2:]), is_signed=bool(modifiers & NEG))
    elif modifiers & ~OP_SEL_HI:
        raise lacking("a modifier")
    elif kind in _FLOAT8_FRACTIONS:
        format_ = Float8(_FLOAT8_FRACTIONS[kind], instruction.program.subtarget.cpu == "gfx942")
    else:
        format_ = format_named(kind)
    return _matrix(register, format_, register.bits // format_.bits)


@decodes(_FORM.pattern)
def _multiply(instruction: Instruction) -> Step:
    form, program = _FORM.fullmatch(instruction.name), instruction.program
    assert form is not None
    output, size = format_named(form["output"]), int(form["size"])
    a = _input(instruction, "src0", form["input"])
    b = _input(instruction, "src1", form["second"] or form["input"])
    stride, start, c_modifiers = output.bits, 0, modifiers_of(instruction, "src2")
    if "MFMA" in instruction.name:
        layout = _MFMA_LAYOUTS[output.bits]
    elif program.major == 11:  # A 16-bit element has a word to itself.
        layout, stride, start = matrices.gfx11_wmma_layout, 32, 16 if c_modifiers & OP_SEL else 0
    else:
        layout = matrices.gfx12_wmma_layout
    if c_modifiers & ~(OP_SEL | OP_SEL_HI):
        raise lacking("a modifier")
    count = instruction.register("vdst").bits // stride
    c, d = (_matrix(instruction.operand(n), output, count, stride, start) for n in ("src2", "vdst"))
    blocks = count * program.wave_size // size**2
    shape = Shape(size, int(form["depth"]), blocks, len(a.elements), count)
    if (
        not blocks
        or shape.input_cell(blocks - 1, size - 1, shape.depth - 1).lane >= program.wave_size
    ):
        raise Fault("has registers of the wrong size")
    cbsz, abid, blgp = (instruction.number(name) & 15 for name in ("cbsz", "abid", "blgp"))
    if output is F64:  # Here `blgp` has a bit to negate each operand.
        a, b, c = (_negated(each) if blgp >> n & 1 else each for n, each in enumerate((a, b, c)))
        cbsz = abid = blgp = 0
    plan = _plan(shape, layout, cbsz, abid, blgp & 7)
    accumulate = _accumulation(a.format, output, bool(instruction.number("clamp")))

    def lines(wave: Wave, matrix: _Matrix, cells: list[list[Cell]]) -> list[list[Any] | None]:
        numbers = matrix.read(wave)
        found = ([numbers[element][lane] for lane, element in line] for line in cells)
        return [None if None in line else line for line in found]

    def step(wave: Wave) -> None:
        rows, columns = lines(wave, a, plan.rows), lines(wave, b, plan.columns)
        totals = [list(each) for each in c.read(wave)]
        for (lane, element), row, column in plan.outputs:
            operands = rows[row], columns[column], totals[element][lane]
            totals[element][lane] = None if None in operands else accumulate(*operands)
        for target, numbers in zip(d.elements, totals, strict=True):
            encoded = output.encode([0 if each is None else each for each in numbers])
            values = [
                undefined(output.bits) if number is None else value
                for number, value in zip(numbers, encoded, strict=True)
            ]
            target.write(wave, wave.everyone, values)

    return step
