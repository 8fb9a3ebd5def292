"""An instruction with named operands, and the decoders that turn one into a step.

A step is a function of a wave. It is made once, when a wave first reaches the instruction.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from ...dialects.gcn import TARGET
from ...dialects.mach import RETURN, Description, Entry, Instr, Reg, Slot, Symbol, opcode_table
from .functions import Function
from .operands import Constant, LaneMask, Operand, Register, SlotAddress, register_operand
from .program import Program
from .values import Fault, lacking, ones
from .wave import Wave

Step = Callable[[Wave], None]

_ENCODING = re.compile(r"_[a-z].*|(_IMM|_DPP)?_PSEUDO.*")


def description_of(opcode: str) -> Description | None:
    table = opcode_table(TARGET)
    return table.get(opcode) if table else None


def opcode_of(op: Instr) -> str:
    return "SI_RETURN" if type(op) is RETURN else op.mir_name or op.name


@dataclass(frozen=True)
class Instruction:
    """An op, or a part of one: half of a VOPD pair, or a line of inline assembly."""

    opcode: str
    explicit: Sequence[Entry]
    fields: Mapping[str, Entry]
    """By LLVM's names for them, in their order."""
    op: Instr
    function: Function
    program: Program

    @staticmethod
    def of(op: Instr, function: Function, program: Program) -> Instruction:
        explicit = op.form.data[: op.form.explicit_count]
        described = op.description
        # A branch's target is not among its fields.
        if described and not described.is_terminator and len(explicit) < len(described.operands):
            raise Fault("has too few operands")
        positions = described.positions if described else {}
        fields = {name: explicit[at] for name, at in positions.items() if at < len(explicit)}
        return Instruction(opcode_of(op), explicit, fields, op, function, program)

    @cached_property
    def name(self) -> str:
        """The opcode without the suffixes of its encoding."""
        return _ENCODING.sub("", self.opcode)

    def entry(self, key: str | int) -> Entry:
        try:
            return self.fields[key] if isinstance(key, str) else self.explicit[key]
        except LookupError:
            raise Fault("has too few operands") from None

    def number(self, name: str) -> int:
        """An immediate, which is 0 in an encoding that lacks it."""
        if not isinstance(value := self.fields.get(name, 0), int):
            raise Fault(f"needs a constant as its `{name}`")
        return value

    def operand(self, key: str | int, bits: int | None = None) -> Operand:
        """With `bits`, only so many of its low bits."""
        match entry := self.entry(key):
            case Reg():
                found = register_operand(entry)
            case int():
                found = Constant(entry & ones(64))
            case Slot():
                found = SlotAddress(self.function.offset_of(entry), entry.fixed)
            case Symbol():
                found = Constant(self._relocated(entry) & ones(64))
            case _:
                raise Fault("needs a register or a constant")
        return found if bits is None else found.slice(0, bits)

    def register(self, key: str | int) -> Register:
        if not isinstance(found := self.operand(key), Register):
            raise Fault("needs a register")
        return found

    def lane_mask(self, operand: Operand) -> LaneMask:
        return LaneMask(operand.slice(0, self.program.wave_size))

    def _relocated(self, symbol: Symbol) -> int:
        modifier = symbol.modifier or ""
        if "gotpcrel" in modifier:
            address = self.program.table_entry_of(symbol.name) + symbol.offset
        else:
            address = self.program.address_of(symbol.name) + symbol.offset
        if "rel" in modifier and not self.opcode.startswith("SI_PC_ADD_REL_OFFSET"):
            address -= self._place_of_literal()
        return address >> 32 if modifier.endswith("-hi") else address

    def _place_of_literal(self) -> int:
        """Counted from the end of the `S_GETPC_B64` before it, which gives 0."""
        place, op = 4, self.op.prev_op
        while isinstance(op, Instr) and not (op.mir_name or "").startswith("S_GETPC_B64"):
            place += 8 if op.form.symbols else 4
            op = op.prev_op
        if not isinstance(op, Instr):
            raise lacking("a relative address without an S_GETPC_B64")
        return place


Decoder = Callable[[Instruction], Step]
_DECODERS: list[tuple[Callable[[str], object], Decoder]] = []


def decodes(names: str | Container[str]) -> Callable[[Decoder], Decoder]:
    """Registers the decoder of the opcodes that a table has, or that a pattern matches."""

    def register(decoder: Decoder) -> Decoder:
        accepts = re.compile(names).fullmatch if isinstance(names, str) else names.__contains__
        _DECODERS.append((accepts, decoder))
        return decoder

    return register


@cache
def _decoder_of(opcode: str, name: str) -> Decoder | None:
    """One that knows the whole opcode comes first."""
    names = (opcode, name) if description_of(opcode) else ()
    return next((decoder for n in names for accepts, decoder in _DECODERS if accepts(n)), None)


def decode(instruction: Instruction) -> Step:
    if (decoder := _decoder_of(instruction.opcode, instruction.name)) is None:
        raise unknown_opcode()
    return decoder(instruction)


def unknown_opcode() -> Fault:
    return Fault("is an opcode that the interpreter lacks")


def do_nothing(wave: Wave) -> None:
    pass
