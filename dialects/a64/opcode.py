"""The columns of the AArch64 instruction table, and what each kind of field accepts.

The kinds in `VIEWS` are registers, named as assembly writes them: `v4s` is `v0.4s`. A last
register operand may be followed by a *modifier*, which is a shift or an extension and an amount:
`a64.add_x %base, %index, "sxtw", 2`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from xdsl.utils.exceptions import VerifyException

from ..mach import Entry, Instr, Numbers, Opcode, Reg, Slot, Symbol, Value, define
from .immediates import is_arithmetic, is_bitmask, is_offset, is_pair_offset

_PAIRS = ("eq:ne", "hs:lo", "mi:pl", "vs:vc", "hi:ls", "ge:lt", "gt:le")
NEGATED = {a: b for pair in _PAIRS for a, b in (pair.split(":"), pair.split(":")[::-1])}
"""Each condition, with its opposite."""
SHIFTS = ("lsl", "lsr", "asr", "ror")
EXTENSIONS = ("uxtb", "uxth", "uxtw", "sxtb", "sxth", "sxtw")

_IMMEDIATES: dict[str, Callable[[int, A64Opcode], bool]] = {
    "addend": lambda value, opcode: is_arithmetic(value),
    "mask": lambda value, opcode: is_bitmask(value, opcode.bits),
    "amount": lambda value, opcode: 0 <= value < opcode.bits,
    "offset": lambda value, opcode: is_offset(value, opcode.size),
    "bit": lambda value, opcode: 0 <= value < opcode.bits,
    "count": lambda value, opcode: 0 < value <= opcode.bits,
    "step": lambda value, opcode: -256 <= value < 256,
    "pair_offset": lambda value, opcode: is_pair_offset(value, opcode.size),
    "imm": lambda value, opcode: -(1 << opcode.bits - 1) <= value < 1 << opcode.bits,
}
EITHER = ("addend", "mask", "amount", "offset")
"""The kinds that are an immediate or a register."""
VIEWS = ("w", "x", "s", "d", "q", "h", "v16b", "v4s", "v2d")


@dataclass(frozen=True, eq=False)
class A64Opcode(Opcode):
    mnemonic: str = ""
    template: str | None = None
    """Its assembly, with `{0}` for the first field, where that is not just the fields in order."""
    bits: int = 64
    """The width of its operation."""
    size: int = 0
    """The bytes that it loads or stores for each register."""

    def accepts(self, kind: str, entry: Entry) -> bool:
        if isinstance(entry, Reg | Value):
            return kind in (*VIEWS, *EITHER, "base")
        if isinstance(entry, int):
            return kind in _IMMEDIATES and _IMMEDIATES[kind](entry, self)
        if isinstance(entry, str):
            return kind == "condition" and entry in NEGATED
        if isinstance(entry, Symbol):
            return kind in ("symbol", "offset")
        return (kind, type(entry)) in (("base", Slot), ("table", Numbers))


class _Modified(Instr):
    def verify_(self) -> None:
        super().verify_()
        *_, last = own = self.form.data[: len(self.opcode.kinds)]
        bits = cast(A64Opcode, self.opcode).bits
        match self.form.data[len(own) : self.form.explicit_count]:
            case ():
                return
            case (str(name), int(amount)) if isinstance(last, Reg | Value):
                if 0 <= amount < (bits if name in SHIFTS else 5 if name in EXTENSIONS else 0):
                    return
        raise VerifyException(f"only a shift or an extension of a register may end {self.name}")


INSTRUCTIONS: list[type[Instr]] = []


def row(name: str, signature: str, summary: str, **columns: Any) -> type[Instr]:
    """Add an instruction. Its mnemonic is its name up to the first underscore."""
    columns.setdefault("mnemonic", name.partition("_")[0])
    opcode = A64Opcode(f"a64.{name}", signature, summary, **columns)
    INSTRUCTIONS.append(define(opcode, _Modified if opcode.is_variadic else Instr))
    return INSTRUCTIONS[-1]


def sized(name: str, signature: str, summary: str, **columns: Any) -> dict[int, type[Instr]]:
    """Add the 32-bit and the 64-bit form. In the signature `R` is `w` or `x`, `F` is `s` or `d`."""
    forms: dict[int, type[Instr]] = {}
    for bits, general, floating in ((32, "w", "s"), (64, "x", "d")):
        suffix = floating if "F" in signature else general
        views = signature.replace("R", general).replace("F", floating)
        forms[bits] = row(f"{name}_{suffix}", views, summary, bits=bits, **columns)
    return forms
