"""The two kinds of vector register, and which of them an operand takes.

Matrix instructions came with a second file, of accumulators. On gfx908 they can sum only there, and
no load or store reaches it. From gfx90a on both kinds are parts of one file, and a matrix
instruction has a form that sums in either.
"""

from __future__ import annotations

from enum import Enum
from functools import cache

from ..mach.tables import Description, Operand, opcode_table
from .registers import TARGET

SUM_OPERANDS = ("vdst", "src2")
"""Those of a matrix instruction that its form puts in one bank."""

_IN_VGPRS = "_vgprcd"


class Bank(Enum):
    VGPR = "vgpr"
    AGPR = "agpr"

    @property
    def other(self) -> Bank:
        return Bank.AGPR if self is Bank.VGPR else Bank.VGPR

    def class_name(self, words: int, is_aligned: bool) -> str:
        if words == 1:
            return f"{self.value}_32"
        return f"{self.value[0]}reg_{32 * words}{'_align2' if is_aligned else ''}"


def bank_of(register: str) -> Bank | None:
    """Of a physical register."""
    return next((bank for bank in Bank if register.startswith(bank.value)), None)


@cache
def description_of(opcode: str | None) -> Description | None:
    table = opcode_table(TARGET)
    return table.get(opcode) if table and opcode else None


@cache
def in_other_bank(opcode: str | None) -> str | None:
    """The form of a matrix instruction that sums in the other kind of register."""
    if opcode is None or not opcode.startswith("V_MFMA"):
        return None
    if _IN_VGPRS in opcode:
        return opcode.replace(_IN_VGPRS, "")
    other = opcode.replace("_e64", f"{_IN_VGPRS}_e64")
    return other if other != opcode and description_of(other) else None


def in_agprs(opcode: str | None) -> str | None:
    """One name for both forms of a matrix instruction."""
    return opcode and opcode.replace(_IN_VGPRS, "")


def takes(operand: Operand, bank: Bank, is_unified: bool) -> bool:
    """An operand's first class is gfx908's, and those of later GPUs follow it."""
    classes = operand.classes if is_unified else operand.classes[:1]
    return any(name.startswith(("av_", bank.value[0])) for name in classes)
