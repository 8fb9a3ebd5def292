"""Which lanes an instruction reaches, and the pseudo-instructions that spill."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from xdsl.ir import Block

from ..mach import DEF, Field, Instr, Reg
from .banks import Bank
from .instructions import RESTORE_LANE, SPILL_LANE
from .registers import words_of

_ENTER = ("ENTER_STRICT_WWM", "ENTER_STRICT_WQM")
_EXIT = ("EXIT_STRICT_WWM", "EXIT_STRICT_WQM")
_SPILL = re.compile(r"SI_SPILL_(S|V|A|AV|WWM_V|WWM_AV)(\d+)_(SAVE|RESTORE)")


class Spilled(Enum):
    SCALAR = "S"
    PER_LANE = "V"
    WHOLE_WAVE = "WWM_V"


class Spill(NamedTuple):
    """An `SI_SPILL_*`. Its fields are a register and a slot, and then a VGPR's base and offset."""

    kind: Spilled
    width: int
    """In words. A half counts as one."""
    saves: bool


def spill_opcode(kind: Spilled, bank: Bank, bits: int, saves: bool) -> str:
    registers = kind.value.replace("V", "AV") if bank is Bank.AGPR else kind.value
    return f"SI_SPILL_{registers}{bits}_{'SAVE' if saves else 'RESTORE'}"


@cache
def _spill_named(opcode: str | None) -> Spill | None:
    match = _SPILL.fullmatch(opcode or "")
    if match is None:
        return None
    kind = Spilled(re.sub("AV?", "V", match[1]))
    return Spill(kind, max(int(match[2]) // 32, 1), match[3] == "SAVE")


def spill_of(op: Instr) -> Spill | None:
    return _spill_named(op.mir_name)


def carrier_of(op: Instr) -> Field:
    """The VGPR of a lane spill or restore. None for any other instruction."""
    if type(op) is SPILL_LANE:
        return op.rd
    return op.rs1 if type(op) is RESTORE_LANE else None


def writes_exec(op: Instr) -> bool:
    return any(
        each.flags & DEF and each.name in ("exec", "exec_lo", "exec_hi")
        for each in op.form.registers
    )


def with_strictness(block: Block) -> Iterator[tuple[Instr, bool]]:
    """Each instruction, and whether it is in a strict region. No region leaves its block."""
    is_strict = False
    for op in block.ops:
        if isinstance(op, Instr):
            name = op.mir_name
            is_strict = name in _ENTER or (is_strict and name not in _EXIT)
            yield op, is_strict


def physical_words(register: Reg) -> tuple[str, ...]:
    return words_of(register.name) if isinstance(register.name, str) else ()


def is_return(op: Instr) -> bool:
    """Whether control goes back to the caller, now or after a tail call."""
    name = op.mir_name or ""
    return op.name == "mach.return" or name.startswith(("SI_TCRETURN", "S_SETPC_B64_return"))
