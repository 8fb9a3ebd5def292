"""How the bits of an operand stand for a number: `u32`, `i24`, `f16`, `bit` and so on."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from ..values import Column, ones


@dataclass(frozen=True)
class Integer:
    bits: int
    is_signed: bool = False

    @cached_property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @cached_property
    def highest(self) -> int:
        return self.lowest + ones(self.bits)

    def decode(self, column: Column) -> Sequence[int]:
        if not self.is_signed:
            return column
        sign = -self.lowest
        return [(value ^ sign) - sign for value in column]

    def encode(self, numbers: Sequence[int]) -> Column:
        mask = ones(self.bits)
        return [number & mask for number in numbers]

    def clamped(self, number: int) -> int:
        return min(max(number, self.lowest), self.highest)


@dataclass(frozen=True)
class Float:
    bits: int
    fraction_bits: int
    code: str
    """That of `struct`."""

    @cached_property
    def bias(self) -> int:
        return ones(self.bits - self.fraction_bits - 2)

    @cached_property
    def smallest_normal(self) -> float:
        return math.ldexp(1, 1 - self.bias)

    @cached_property
    def largest(self) -> float:
        return math.ldexp(2 - math.ldexp(1, -self.fraction_bits), self.bias)

    @cached_property
    def _integer_code(self) -> str:
        return {"e": "H", "f": "I", "d": "Q"}[self.code]

    def decode(self, column: Column) -> Sequence[float]:
        packed = struct.pack(f"<{len(column)}{self._integer_code}", *column)
        return struct.unpack(f"<{len(column)}{self.code}", packed)

    def encode(self, numbers: Sequence[float]) -> Column:
        """Rounds to the nearest, and a tie to even."""
        layout = f"<{len(numbers)}{self.code}"
        try:
            packed = struct.pack(layout, *numbers)
        except OverflowError:
            packed = struct.pack(layout, *map(self.rounded, numbers))
        return struct.unpack(f"<{len(numbers)}{self._integer_code}", packed)

    def clamped(self, number: float) -> float:
        return min(number, 1.0) if number > 0 else 0.0

    def exponent(self, number: float) -> int:
        """The field of a finite number, with its bias."""
        is_normal = abs(number) >= self.smallest_normal
        return math.frexp(number)[1] - 1 + self.bias if is_normal else 0

    def rounded(self, number: float, to_integer: Callable[[float], int] = round) -> float:
        if not math.isfinite(number):
            return number
        unit = math.ldexp(1, max(self.exponent(number), 1) - self.bias - self.fraction_bits)
        magnitude = to_integer(abs(number) / unit) * unit
        return math.copysign(magnitude if magnitude <= self.largest else math.inf, number)

    def flushed(self, column: Column) -> Column:
        """With zeros for denormals."""
        sign = 1 << self.bits - 1
        exponent = sign - (1 << self.fraction_bits)
        return [value if value & exponent else value & sign for value in column]


class BrainFloat(Float):
    """The upper half of an `f32`."""

    def decode(self, column: Column) -> Sequence[float]:
        return F32.decode([value << 16 for value in column])

    def encode(self, numbers: Sequence[float]) -> Column:
        return [value >> 16 for value in F32.encode([self.rounded(each) for each in numbers])]


@dataclass(frozen=True)
class Float8:
    """Only matrix instructions read these. gfx942 has its own kind, without a negative zero."""

    fraction_bits: int
    is_gfx942s: bool
    bits: int = 8

    def decode(self, column: Column) -> Sequence[float]:
        return [self._number(value) for value in column]

    def _number(self, value: int) -> float:
        if self.is_gfx942s and value == 0x80:
            return math.nan
        if not self.is_gfx942s and self.fraction_bits == 2:
            return F16.decode([value << 8])[0]
        if not self.is_gfx942s and value & 0x7F == 0x7F:
            return math.nan
        bias = ones(6 - self.fraction_bits) + int(self.is_gfx942s)
        exponent, fraction = divmod(value & 0x7F, 1 << self.fraction_bits)
        significand = fraction + (1 << self.fraction_bits if exponent else 0)
        magnitude = math.ldexp(significand, max(exponent, 1) - bias - self.fraction_bits)
        return -magnitude if value >> 7 else magnitude


Format = Integer | Float

BIT = Integer(1)
F16, F32, F64 = Float(16, 10, "e"), Float(32, 23, "f"), Float(64, 52, "d")
BF16 = BrainFloat(16, 7, "")
FLOATS = {"f16": F16, "bf16": BF16, "f32": F32, "f64": F64}


@cache
def format_named(name: str) -> Format:
    """`b16` is `u16`, and a capital letter makes no difference."""
    name = name.lower()
    if name == "bit":
        return BIT
    return FLOATS.get(name) or Integer(int(name[1:]), is_signed=name[0] == "i")
