"""A small constant is written again in place of being copied.

llc starts a tuple of zeros from one of its words. Such copies wait for that word, cannot be issued
in pairs, and between gfx908's AGPRs take two instructions each.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.gcn import words_of
from ...dialects.gcn.banks import Bank, bank_of
from ...dialects.gcn.lanes import physical_words, writes_exec
from ...dialects.mach import DEAD, DEF, KILLED, RENAMABLE, FuncOp, Instr, Reg
from ...dialects.mach.instruction import BUNDLED
from ...ir import create
from ...rewriting import Pattern, Rewriter

_BANKS = {"V_MOV_B32_e32": (Bank.VGPR,), "AV_MOV_B32_IMM_PSEUDO": tuple(Bank)}
_INLINE = range(-16, 65)
"""These take no word after the instruction."""


def copies_of_constants(function: FuncOp) -> dict[Instr, Instr | None]:
    """Each copy of a word that its block has set with the same lanes, and the move that did.

    None stands for a copy or a move whose destination has that constant already.
    """
    found: dict[Instr, Instr | None] = {}
    for block in function.body.blocks:
        known: dict[str | int, Instr] = {}
        for op in instructions_of(block):
            origin = _constant_in(op, known)
            held = known.get(op.form.registers[0].name) if origin else None
            if (
                origin
                and held
                and (held.mir_name, held.field(1)) == (origin.mir_name, origin.field(1))
            ):
                found[op] = None
            elif origin and origin is not op:
                found[op] = origin
            if known and (op.form.clobbers or writes_exec(op)):
                known.clear()
            for each in op.form.registers if known else ():
                for word in physical_words(each) if each.flags & (DEF | KILLED) else ():
                    known.pop(word, None)
            if origin is not None and not op.form.registers[0].flags & DEAD:
                known[op.form.registers[0].name] = origin
    return found


def _constant_in(op: Instr, known: dict[str | int, Instr]) -> Instr | None:
    """The move of the constant that an instruction puts in one word."""
    match op.form.data:
        case _ if BUNDLED in op.flags or BUNDLED in getattr(op.next_op, "flags", ()):
            return None
        case [Reg(_, flags), int(value), Reg("exec")] if op.mir_name in _BANKS:
            return op if value in _INLINE and flags & RENAMABLE else None
        case [Reg(str(name)), Reg(source)] if type(op) is mach.COPY and source in known:
            is_word = words_of(name) == (name,)
            takes_it = bank_of(name) in _BANKS[known[source].mir_name or ""]
            return known[source] if is_word and takes_it else None
        case _:
            return None


@dataclass(eq=False, repr=False)
class RepeatConstant(Pattern):
    """A copy of a small constant becomes a move of it. Either goes if it changes nothing."""

    roots = (mach.COPY, mach.GENERIC)

    origins: dict[Instr, Instr | None]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (origin := self.origins.get(op)) is not None:
            move = create(type(origin), properties=origin.properties, location=op.location)
            move.set_field(0, op.rd)
            move.set_words("notes", op.words("notes"))
            rewriter.replace(op, move)
        elif op in self.origins:
            rewriter.erase(op)
