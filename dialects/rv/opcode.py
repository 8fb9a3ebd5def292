"""The columns of the RISC-V instruction table, and what each kind of field accepts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..mach import Entry, Instr, Numbers, Opaque, Opcode, Reg, Slot, Symbol, Value, define

DYNAMIC_ROUNDING = 7
TOWARD_ZERO = 1

IMMEDIATES = {
    "simm12": range(-2048, 2048),
    "uimm4": range(16),
    "uimm5": range(32),
    "uimm6": range(64),
    "uimm12": range(1 << 12),
    "uimm20": range(1 << 20),
    "imm": range(-(1 << 63), 1 << 64),
    "rounding": range(8),
}
_RELOCATABLE = {"simm12", "uimm20", "symbol"}


@dataclass(frozen=True, eq=False)
class RVOpcode(Opcode):
    mnemonic: str = ""
    """Its name in assembly."""
    raises: bool = False
    """Whether it may set a floating-point exception flag."""

    def accepts(self, kind: str, entry: Entry) -> bool:
        if isinstance(entry, Reg | Value | None):
            return kind not in IMMEDIATES and kind not in ("symbol", "table")
        if isinstance(entry, int):
            return entry in IMMEDIATES.get(kind, ())
        if isinstance(entry, Symbol | Opaque):
            return kind in _RELOCATABLE
        if isinstance(entry, Numbers):
            return kind == "table"
        return kind == "base" and isinstance(entry, Slot)


INSTRUCTIONS: list[type[Instr]] = []


def row(mnemonic: str, signature: str, summary: str, **columns: Any) -> type[Instr]:
    """Add an instruction. `fadd.s` is the op `rv.fadd_s` and LLVM's `FADD_S`."""
    name = mnemonic.replace(".", "_")
    columns.setdefault("mir_name", name.upper())
    opcode = RVOpcode(f"rv.{name}", signature, summary, mnemonic=mnemonic, **columns)
    INSTRUCTIONS.append(define(opcode))
    return INSTRUCTIONS[-1]
