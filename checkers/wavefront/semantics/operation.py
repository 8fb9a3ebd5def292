"""A row of the tables: a signature, and a function of numbers.

In `op("u32 bit = u5 i32", ...)`, the function is given the low 5 bits of the first operand, and the
second as a signed number. It gives two results, which are cut or rounded to their formats.
A `bit` is `SCC` in a scalar instruction, and a lane's bit of a mask in a vector one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from ..values import FLAGS, Column, all_defined, ones, undefined
from .formats import BIT, Float, Format, format_named

KEEP_DENORMALS = 0xF0
"""The `MODE` register's two bits for `f32`, and above them its two for other floats."""
_KEEPS_INPUTS, _KEEPS_OUTPUTS = 1, 2
_ALL = ones(FLAGS)
_MIXED_FILLINGS = (0x9E3779B97F4A7C15, 0x6A09E667F3BCC909, 0xBB67AE8584CAA73B)


class Finish(NamedTuple):
    """The output modifiers, which apply to the first result."""

    scale: float = 1
    clamps: bool = False


_PLAIN = Finish()


@dataclass(frozen=True)
class Operation:
    results: tuple[Format, ...]
    operands: tuple[Format, ...]
    compute: Callable[..., Any]
    flushes: bool = False
    """Denormals count as zeros, whatever the mode."""
    is_logic: bool = False
    """Though it gives only a `bit`, it is no comparison: it may ignore most of an operand."""

    def evaluate(
        self, columns: Sequence[Column], mode: int = KEEP_DENORMALS, finish: Finish = _PLAIN
    ) -> list[Column]:
        """A column for each result, from one for each operand."""
        if all(map(all_defined, columns)):
            return self._evaluate(columns, mode, finish)
        if self._needs_every_bit:
            results = self._evaluate([_filled(each, 0) for each in columns], mode, finish)
            spoiled = [max(lane) >> FLAGS for lane in zip(*columns, strict=True)]
            return [
                _spoiled(column, spoiled, format_.bits)
                for format_, column in zip(self.results, results, strict=True)
            ]
        trials = [self._evaluate(each, mode, finish) for each in _fillings(columns)]
        return [list(map(_agreed, *outcomes)) for outcomes in zip(*trials, strict=True)]

    @cached_property
    def _needs_every_bit(self) -> bool:
        """Trying a few values of an undefined operand would say too little of these."""
        is_comparison = self.results == (BIT,) and not self.is_logic
        return is_comparison or any(isinstance(each, Float) for each in self.operands)

    def _evaluate(self, columns: Sequence[Column], mode: int, finish: Finish) -> list[Column]:
        if self.flushes:
            mode = 0
        if mode != KEEP_DENORMALS:
            columns = _flushed(self.operands, columns, mode, _KEEPS_INPUTS)
        numbers = [each.decode(column) for each, column in zip(self.operands, columns, strict=True)]
        outcomes = list(map(self.compute, *numbers))
        by_result: list[Sequence[Any]] = [outcomes]
        if (count := len(self.results)) > 1:
            by_result = [[each[n] for each in outcomes] for n in range(count)]
        if finish.scale != 1:
            by_result[0] = [number * finish.scale for number in by_result[0]]
        if finish.clamps:
            by_result[0] = [self.results[0].clamped(number) for number in by_result[0]]
        results = [each.encode(part) for each, part in zip(self.results, by_result, strict=True)]
        if mode != KEEP_DENORMALS:
            return _flushed(self.results, results, mode, _KEEPS_OUTPUTS)
        return results


def op(signature: str, compute: Callable[..., Any], **traits: bool) -> Operation:
    results, operands = (tuple(map(format_named, side.split())) for side in signature.split("="))
    return Operation(results, operands, compute, **traits)


def _flushed(
    formats: Sequence[Format], columns: Sequence[Column], mode: int, keeps: int
) -> list[Column]:
    def flushed(format_: Format, column: Column) -> Column:
        field = mode >> (4 if format_.bits == 32 else 6)
        return format_.flushed(column) if isinstance(format_, Float) and ~field & keeps else column

    return list(map(flushed, formats, columns))


def _spoiled(column: Column, lanes: Sequence[int], bits: int) -> Column:
    return [undefined(bits) if bad else value for value, bad in zip(column, lanes, strict=True)]


def _filled(column: Column, filling: int) -> Column:
    return [(value ^ value >> FLAGS & filling) & _ALL for value in column]


def _fillings(columns: Sequence[Column]) -> list[list[Column]]:
    """The operands with various bits in the undefined places. That is exact for logic."""
    choices = [
        [column] if all_defined(column) else [_filled(column, 0), _filled(column, _ALL)]
        for column in columns
    ]
    mixed = [_filled(column, _MIXED_FILLINGS[n % 3]) for n, column in enumerate(columns)]
    return [*map(list, product(*choices)), mixed]


def _agreed(first: int, *others: int) -> int:
    """A bit is defined if it came out the same in every trial."""
    differing = 0
    for other in others:
        differing |= first ^ other
    return first & ~differing | differing << FLAGS
