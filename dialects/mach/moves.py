"""The moves that register allocation leaves, until a target's instructions replace them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from xdsl.utils.exceptions import VerifyException

from .fields import DEF, Entry, Reg, Slot
from .function import FuncOp
from .instruction import Instr, define
from .opcode import Effect, Opcode

Place = str | Slot
"""A physical register or a spill slot."""


@dataclass(frozen=True, eq=False)
class _Move(Opcode):
    def accepts(self, kind: str, entry: Entry) -> bool:
        return isinstance(entry, Slot if kind == "slot" else Reg)


class _InFrame(Instr):
    def verify_(self) -> None:
        super().verify_()
        function = self.parent_op()
        for entry in self.form.data if isinstance(function, FuncOp) else ():
            if isinstance(entry, Slot) and entry.index >= len(cast(FuncOp, function).slots):
                raise VerifyException(f"the frame has no slot {entry.index}")


class _Pairs(_InFrame):
    def verify_(self) -> None:
        super().verify_()
        entries = self.form.data
        if len(entries) % 2 or not all(isinstance(entry, Reg | Slot) for entry in entries):
            raise VerifyException(f"{self.name} takes pairs of registers and slots")
        for position, entry in enumerate(entries):
            if isinstance(entry, Reg) and (entry.is_virtual or entry.flags & DEF == position % 2):
                raise VerifyException(f"{self.name} defines the first physical register of a pair")
        if len(set(entries[::2])) * 2 != len(entries):
            raise VerifyException(f"{self.name} writes a destination twice")


SPILL = define(
    _Move("mach.spill", "slot, register", "Stores a register in a slot.", effect=Effect.WRITE),
    _InFrame,
)
RELOAD = define(
    _Move("mach.reload", "register = slot", "Loads a register from a slot.", effect=Effect.READ),
    _InFrame,
)
SWAP = define(
    _Move(
        "mach.swap",
        "register, register = register, register",
        "Exchanges two registers, each of which is named twice.",
    )
)
PARALLEL_COPY = define(
    _Move(
        "mach.parallel_copy",
        "...",
        "Copies all at once. Each pair of fields is a destination and its source.",
        effect=Effect.WRITE,
    ),
    _Pairs,
)
MOVES = [SPILL, RELOAD, SWAP, PARALLEL_COPY]
