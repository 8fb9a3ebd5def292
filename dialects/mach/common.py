"""The instructions that every machine has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from xdsl.dialects.builtin import LocationAttr, StringAttr
from xdsl.utils.exceptions import VerifyException

from .behaviour import described_effect
from .fields import Entry, Field, Opaque, Reg, Symbol, Value
from .form import Numbers
from .instruction import Instr, define
from .opcode import Effect, Flow, Opcode
from .tables import register_table

INSTRUCTIONS: list[type[Instr]] = []


@dataclass(frozen=True, eq=False)
class _Common(Opcode):
    def accepts(self, kind: str, entry: Entry) -> bool:
        if kind == "callee" and isinstance(entry, Symbol | Opaque):
            return True
        if kind in ("symbol", "table"):
            return type(entry) is (Symbol if kind == "symbol" else Numbers)
        return isinstance(entry, Reg | Value | None)


def _row(
    name: str, signature: str, summary: str, base: type[Instr] = Instr, **columns: Any
) -> type[Instr]:
    INSTRUCTIONS.append(define(_Common(f"mach.{name}", signature, summary, **columns), base))
    return INSTRUCTIONS[-1]


class _Named(Instr):
    """An op that holds the name of LLVM's opcode."""

    @property
    def effect(self) -> Effect:
        behaviour = self.behaviour
        if behaviour.is_pinned or (registers := register_table(self.architecture)) is None:
            return Effect.UNKNOWN
        return described_effect(behaviour, self.form, registers)

    def verify_(self) -> None:
        super().verify_()
        if self.mir_name is None:
            raise VerifyException(f"{self.name} needs an `opcode` property")


COPY = _row("copy", "register = register", "Copies a register.", mir_name="COPY")
IMPLICIT_DEF = _row(
    "implicit_def", "register =", "Gives a register an arbitrary value.", mir_name="IMPLICIT_DEF"
)
CALL = _row(
    "call",
    "callee",
    "Calls a symbol or an address. Arguments and results are implicit registers.",
    flow=Flow.CALL,
)
INVOKE = _row(
    "invoke",
    "callee",
    "A call that returns to its first successor and throws to its second.",
    flow=Flow.INVOKE,
)
TAIL_CALL = _row("tail_call", "callee", "Leaves the function by a call.", flow=Flow.EXIT)
RETURN = _row("return", "", "Returns. The results are implicit registers.", flow=Flow.EXIT)
JUMP = _row("jump", "", "Goes to its successor.", flow=Flow.JUMP)
JUMP_THROUGH = _row(
    "jump_through",
    "register, symbol, table",
    "Jumps to an address that was loaded from a table, which it defines: the symbol is its name, "
    "and each entry the number of a successor. Copies of the op share the table.",
    flow=Flow.SWITCH,
)
OWN_TABLE = "table"
"""The modifier of a symbol that names such a table, within its function."""
UNREACHABLE = _row("unreachable", "", "Ends a block that control never leaves.", flow=Flow.EXIT)
ASM = _row(
    "asm",
    "...",
    "Text for the assembler, in which `${N}` is the symbol in field N, `${:uid}` a number of its "
    "own and `$$` a dollar. It may use any memory, the flags, and its implicit registers.",
    effect=Effect.UNKNOWN,
)
ALIGNED_STACK = "alignstack"
"""The flag of a `mach.asm` that needs the stack aligned as for a call."""
LEAVE = _row(
    "leave",
    "",
    "Holds the edges of a block whose branches are ordinary ops. It is no instruction.",
    flow=Flow.UNKNOWN,
)
GENERIC = _row(
    "generic",
    "...",
    "An opcode that no dialect models. Its effects are those in LLVM's tables, or else any.",
    _Named,
    effect=Effect.UNKNOWN,
)
BRANCH = _row(
    "branch",
    "...",
    "A conditional branch that no dialect models: to its first successor, or else its second.",
    _Named,
    flow=Flow.BRANCH,
    effect=Effect.UNKNOWN,
)
EXIT = _row(
    "exit",
    "...",
    "A return or a tail call that no dialect models.",
    _Named,
    flow=Flow.EXIT,
    effect=Effect.UNKNOWN,
)
NAMED = (GENERIC, BRANCH, EXIT)


def names_its_table(op: Instr) -> bool:
    """Whether this is a `mach.jump_through`, or a target's own form of it."""
    return op.opcode.flow is Flow.SWITCH and "symbol" in op.opcode.kinds


_opcode_name = cache(StringAttr)


def name_opcode(op: Instr, name: str) -> Instr:
    op.properties["opcode"] = _opcode_name(name)
    return op


def generic(
    name: str, *fields: Field, flags: Sequence[str] = (), location: LocationAttr | None = None
) -> Instr:
    """A `mach.generic` for LLVM's opcode `name`. Its definitions must carry the `DEF` flag."""
    return name_opcode(GENERIC(*fields, flags=flags, location=location), name)
