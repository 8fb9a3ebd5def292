"""The instructions, and pairs of them, that extend a narrow value."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...analysis.rv.code import Code, Instruction

_SEXT_W = ("addiw", "sext.w")
_OTHERS = "add_uw add.uw andi and srli srai sext_b sext.b sext_h sext.h zext_h zext.h zext.b zext.w"

_MASKS = "|".join(str((1 << width) - 1) for width in range(1, 12))
MIR_SIGN = rf" (?:ADDIW .*, 0|ANDI .*, (?:{_MASKS})|AND|ADD_UW|SR[AL]I|[SZ]EXT_\w+)\b"
"""Finds each line of MIR that `extension_of` may take."""


@cache
def may_be_sext_w(op_class: type[Operation]) -> bool:
    """By its name in our dialect or in xDSL's."""
    return op_class.name.partition(".")[2] in _SEXT_W


@cache
def may_be_extension(op_class: type[Operation]) -> bool:
    return may_be_sext_w(op_class) or op_class.name.partition(".")[2] in _OTHERS.split()


class Extension(NamedTuple):
    """`op` gives the low `width` bits of `source`, extended and then shifted left by `shift`."""

    op: Operation
    source: SSAValue
    width: int
    signed: bool
    shift: int = 0
    is_pair: bool = False

    @property
    def result(self) -> SSAValue | None:
        """None if it writes a physical register."""
        return self.op.results[0] if self.op.results else None

    @property
    def name(self) -> str:
        size = {8: "b", 16: "h", 32: "w"}.get(self.width)
        if size is None:
            return f"extension of {self.width} bits"
        return f"{'s' if self.signed else 'z'}ext.{size}"

    @property
    def bounds(self) -> tuple[int, int]:
        """The sources that it leaves as they are."""
        size = 1 << self.width
        return (-size // 2, size // 2 - 1) if self.signed else (0, size - 1)


def extension_of(code: Code, instruction: Instruction) -> Extension | None:
    op = instruction.op
    match instruction.name, *instruction.sources:
        case "addiw", SSAValue() as source, 0:
            return Extension(op, source, 32, signed=True)
        case "add_uw", SSAValue() as source, zero if code.constant(zero) == 0:
            return Extension(op, source, 32, signed=False)
        case "sext_b", SSAValue() as source:
            return Extension(op, source, 8, signed=True)
        case "sext_h" | "zext_h" as name, SSAValue() as source:
            return Extension(op, source, 16, signed=name == "sext_h")
        case "andi" | "and", SSAValue() as source, mask:
            number = code.constant(mask)
            if number is not None and number > 0 and number & (number + 1) == 0:
                return Extension(op, source, number.bit_length(), signed=False)
        case "srli" | "srai" as name, SSAValue() as shifted, int(right):
            return _pair_of_shifts(code, op, shifted, right, signed=name == "srai")
        case _:
            pass
    return None


def _pair_of_shifts(
    code: Code, op: Operation, shifted: SSAValue, right: int, signed: bool
) -> Extension | None:
    first = code.definition(shifted)
    if first is None or first.name != "slli":
        return None
    source, left = first.sources
    if not isinstance(source, SSAValue) or not isinstance(left, int) or not 0 < right <= left:
        return None
    if left > right and not shifted.has_one_use():  # One shift would only give way to another.
        return None
    return Extension(op, source, 64 - left, signed, shift=left - right, is_pair=True)
