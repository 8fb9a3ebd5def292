"""What the rules of AArch64 share: instructions by size, and the forms of a last operand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import OpResult, SSAValue

from ...analysis.terms import Term
from ...dialects.a64 import A64
from ...rewriting.rules import (
    Instructions,
    ashr,
    bits,
    c,
    cttz,
    fshl,
    fshr,
    is_power_of_two,
    lshr,
    sext,
    ule,
    ult,
    width,
    y,
    zext,
)
from ...rewriting.rules.selection import by_size, hint, sized
from ..codegen.selector import Selector
from .operands import LONGEST_EXTENDED_SHIFT, addend, shifted

a64 = Instructions(A64)


def general(mnemonic: str) -> Callable[..., Term]:
    """An integer of up to 32 bits is computed in a `w` register."""
    return sized({64: getattr(a64, f"{mnemonic}_x")}, getattr(a64, f"{mnemonic}_w"))


def floating(mnemonic: str) -> Callable[..., Term]:
    return sized({64: getattr(a64, f"{mnemonic}_d")}, getattr(a64, f"{mnemonic}_s"))


@dataclass(frozen=True)
class Operand:
    """Work on `y` that an instruction does by itself, to its last operand."""

    name: str
    source: Term
    fields: tuple[object, ...]
    when: tuple[Term, ...]


def _is_waiting(selector: Selector, value: OpResult) -> bool:
    """Folding saves nothing once the value has a register."""
    return selector.is_waiting(value.op)


def _shift(name: str, source: Term, kind: str, amount: Term, *guards: Term) -> Operand:
    return Operand(name, source, (y, kind, amount), (*guards, hint(_is_waiting, source)))


_is_in_range, _is_power = ult(c, width), is_power_of_two(c) & (c > 0)

SHIFTED_RIGHT = [
    _shift("lsr", lshr(y, c), "lsr", c, _is_in_range, bits(y) >= 32),
    _shift("asr", ashr(y, c), "asr", c, _is_in_range, bits(y) >= 32),
]
SHIFTED = [
    _shift("lsl", y << c, "lsl", c, _is_in_range),
    _shift("scaled", y * c, "lsl", cttz(c), _is_power),
    *SHIFTED_RIGHT,
]
ROTATED = [
    _shift("rol", fshl(y, y, c), "ror", width - c, c > 0, _is_in_range, bits(y) >= 32),
    _shift("ror", fshr(y, y, c), "ror", c, _is_in_range, bits(y) >= 32),
]
"""Only logic takes these."""


def _extensions(name: str, extension: Term, *, signed: bool) -> list[Operand]:
    def needs_extension(selector: Selector, value: SSAValue) -> bool:
        return not selector.is_extended(value, signed)

    kind = by_size({8: f"{name}b", 16: f"{name}h"}, f"{name}w", of=y)
    when = bits(y) > 1, hint(_is_waiting, extension), hint(needs_extension, y)

    def with_shift(suffix: str, source: Term, amount: Term, guard: Term) -> Operand:
        is_short = ule(amount, LONGEST_EXTENDED_SHIFT)
        guards = guard, is_short, hint(_is_waiting, source), *when
        return Operand(f"{name}-{suffix}", source, (y, kind, amount), guards)

    return [
        with_shift("lsl", extension << c, c, _is_in_range),
        with_shift("scaled", extension * c, cttz(c), _is_power),
        Operand(name, extension, (y, kind, 0), when),
    ]


def _masked(kind: str, size: int) -> Operand:
    source = y & (1 << size) - 1
    return Operand(f"low-{size}", source, (y, kind, 0), (bits(y) > size, hint(_is_waiting, source)))


EXTENDED = [
    *_extensions("sxt", sext(y), signed=True),
    *_extensions("uxt", zext(y), signed=False),
    *(_masked("uxtb", 8), _masked("uxth", 16), _masked("uxtw", 32)),
]
"""Only sums take these."""


# Where either operand could be folded, take the one whose op then goes away.


def is_better_addend(selector: Selector, value: SSAValue, other: SSAValue) -> bool:
    if value.has_one_use() or not other.has_one_use():
        return True
    return addend(selector, other) is None and type(selector.foldable(other)) is not llvm.MulOp


def is_better_shifted(selector: Selector, value: SSAValue, other: SSAValue) -> bool:
    return value.has_one_use() or not other.has_one_use() or shifted(selector, other) is None
