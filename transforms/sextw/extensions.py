"""The instructions, and pairs of them, that extend a narrow value."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...analysis.rv.code import Code, Instruction

CANDIDATES = frozenset(
    ("addiw", "add_uw", "andi", "and", "zext_h", "sext_b", "sext_h", "srli", "srai")
)


@dataclass(frozen=True, slots=True)
class Extension:
    """`op` gives the low `width` bits of `source`, extended and then shifted left by `shift`."""

    op: Operation
    source: SSAValue
    width: int
    signed: bool
    shift: int = 0
    is_pair: bool = False

    @property
    def is_sext_w(self) -> bool:
        return self.width == 32 and self.signed and not self.is_pair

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
            return Extension(op, source, 32, True)
        case "add_uw", SSAValue() as source, zero if code.constant(zero) == 0:
            return Extension(op, source, 32, False)
        case "sext_b" | "sext_h" | "zext_h" as name, SSAValue() as source:
            return Extension(op, source, 8 if name == "sext_b" else 16, name != "zext_h")
        case "andi" | "and", SSAValue() as source, mask:
            number = code.constant(mask)
            if number is not None and number > 0 and number & (number + 1) == 0:
                return Extension(op, source, number.bit_length(), False)
        case "srli" | "srai" as name, shifted, int(right):
            first = code.definition(shifted)
            if first is not None and first.name == "slli":
                source, left = first.sources
                if isinstance(source, SSAValue) and isinstance(left, int) and 0 < right <= left:
                    return Extension(op, source, 64 - left, name == "srai", left - right, True)
        case _:
            pass
    return None
