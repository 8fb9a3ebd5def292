"""How a vector instruction divides its registers into lanes, and the rows that say so.

An instruction's last field is its *arrangement*, as in `a64.add_v %a, %b, "8h"`. Without it, the
row's own applies. Where an instruction has lanes of two widths, the arrangement is the narrower.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.utils.exceptions import VerifyException

from ..mach import Entry, Field, Instr, Reg, Value, define
from .opcode import INSTRUCTIONS, A64Opcode

_LETTERS = {8: "b", 16: "h", 32: "s", 64: "d"}


class Arrangement(NamedTuple):
    lanes: int
    bits: int
    """Of each lane."""

    def __str__(self) -> str:
        return f"{self.lanes}{self.letter}"

    @property
    def letter(self) -> str:
        return _LETTERS[self.bits]

    @property
    def size(self) -> int:
        """In bytes."""
        return self.lanes * self.bits // 8


def whole(bits: int) -> Arrangement:
    """All 128 bits, in lanes of this width."""
    return Arrangement(128 // bits, bits)


def lower(bits: int) -> Arrangement:
    return Arrangement(64 // bits, bits)


ARRANGEMENTS = {
    str(each): each for bits in _LETTERS for each in (lower(bits), whole(bits)) if each.lanes > 1
}

VECTOR_VIEWS: dict[str, Callable[[Arrangement], str]] = {
    "v": lambda own: f"v{own}",
    "low": lambda own: f"v{lower(own.bits)}",
    "wide": lambda own: f"v{whole(2 * own.bits)}",
    "pairs": lambda own: f"v{Arrangement(own.lanes // 2, 2 * own.bits)}",
    "element": lambda own: f"v{own.letter}",
    "scalar": lambda own: own.letter,
    "general": lambda own: "x" if own.bits == 64 else "w",
    "x": lambda own: "x",
}
"""The kinds of register field, with how assembly writes each in an arrangement."""

_NUMBERS: dict[str, Callable[[Arrangement], range]] = {
    "lane": lambda own: range(whole(own.bits).lanes),
    "source_lane": lambda own: range(whole(own.bits).lanes),
    "left": lambda own: range(own.bits),
    "right": lambda own: range(1, own.bits + 1),
    "position": lambda own: range(own.size),
    "byte": lambda own: range(256),
    "place": lambda own: range(0, own.bits, 8),
}


@dataclass(frozen=True, eq=False)
class VectorOpcode(A64Opcode):
    """Assembly leaves out a tied source and joins a lane to its register; `template` has the
    operands that this leaves."""

    arrangements: Sequence[str] = ()
    default: str = "4s"

    def accepts(self, kind: str, entry: Entry) -> bool:
        if isinstance(entry, Reg | Value):
            return kind in VECTOR_VIEWS
        return isinstance(entry, int) and kind in _NUMBERS


class Arranged(Instr):
    @property
    def arrangement(self) -> Arrangement:
        opcode = self.opcode
        assert isinstance(opcode, VectorOpcode)
        stated = self.form.data[len(opcode.kinds) : self.form.explicit_count]
        return ARRANGEMENTS[str(stated[0]) if stated else opcode.default]

    @property
    def sources(self) -> list[Field]:
        """The fields between the result and the arrangement."""
        return self.fields[1 : len(self.opcode.kinds)]

    def verify_(self) -> None:
        super().verify_()
        opcode, entries = self.opcode, self.form.data[: self.form.explicit_count]
        assert isinstance(opcode, VectorOpcode)
        stated = entries[len(opcode.kinds) :]
        if len(stated) > 1 or (stated and stated[0] not in opcode.arrangements):
            allowed = ", ".join(opcode.arrangements)
            raise VerifyException(f"the arrangement of {self.name} must be one of {allowed}")
        for position, (kind, entry) in enumerate(zip(opcode.kinds, entries, strict=False)):
            if kind in _NUMBERS and entry not in _NUMBERS[kind](self.arrangement):
                raise VerifyException(f"field {position} of {self.name} is out of range")


def arranged(
    name: str, signature: str, arrangements: Sequence[str], summary: str, **columns: Any
) -> type[Instr]:
    """Add an instruction. Its mnemonic is its name up to the first underscore."""
    columns.setdefault("mnemonic", name.partition("_")[0])
    columns.setdefault("default", "4s" if "4s" in arrangements else arrangements[-1])
    opcode = VectorOpcode(
        f"a64.{name}", f"{signature}, ...", summary, arrangements=arrangements, **columns
    )
    INSTRUCTIONS.append(define(opcode, Arranged))
    return INSTRUCTIONS[-1]
