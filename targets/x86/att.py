"""AT&T's syntax, in which no symbol can be mistaken for a register or an operator."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ...dialects.mach import Symbol
from .listing import Address, Destination, Instruction, Label, Operand, Register

_SUFFIXES = {8: "b", 16: "w", 32: "l", 64: "q"}
_X87_SUFFIXES = {32: "s", 64: "l", 80: "t"}
_RENAMED = {"cdq": "cltd", "cqo": "cqto", "fsubp": "fsubrp", "fdivp": "fdivrp"}
_EXTENSIONS = {"movzx": "movz", "movsx": "movs", "movsxd": "movs"}
_UNSIZED = ("j", "call", "set", "cmov", "ldmxcsr", "stmxcsr", "clflush")

Namer = Callable[[Label | Symbol], str]


def _mnemonic(instruction: Instruction) -> str:
    name, operands, _ = instruction
    widths = [each.bits for each in operands if type(each) is Register or type(each) is Address]
    if name in _EXTENSIONS:
        return _EXTENSIONS[name] + _SUFFIXES[widths[1]] + _SUFFIXES[widths[0]]
    if name in ("fld", "fstp"):
        return name + _X87_SUFFIXES[widths[0]]
    if name.startswith(("cvtsi2", "vcvtsi2", "crc32")):
        return name + _SUFFIXES[widths[-1]]
    if not widths or max(widths) >= 128 or name.startswith(_UNSIZED):
        return _RENAMED.get(name, name)
    return name + _SUFFIXES[widths[0]]


def _address(address: Address, name: Namer) -> str:
    displacement = address.displacement
    text = str(displacement) if isinstance(displacement, int) else name(displacement)
    if address.is_relative:
        return f"{text}(%rip)"
    if address.base is None and address.index_register is None:
        return f"%{address.segment}:{text}" if address.segment else text
    base = f"%{address.base}" if address.base else ""
    index = f",%{address.index_register},{address.scale}" if address.index_register else ""
    return f"{text if displacement else ''}({base}{index})"


def _operand(operand: Operand, name: Namer) -> str:
    match operand:
        case Register():
            return f"%{operand.name}"
        case Address():
            return _address(operand, name)
        case Destination():
            return name(operand.place)
        case Symbol():
            return f"${name(operand)}"
        case _:
            return f"${operand}"


class Template(NamedTuple):
    line: str
    """With `{}` for the name of each place."""
    places: tuple[Label | Symbol, ...]


@lru_cache(maxsize=1 << 14)
def template_of(instruction: Instruction) -> Template:
    mnemonic, operands, locked = instruction
    places: list[Label | Symbol] = []

    def leave_gap(place: Label | Symbol) -> str:
        places.append(place)
        return "{}"

    text = ", ".join([_operand(operand, leave_gap) for operand in reversed(operands)])
    if mnemonic in ("call", "jmp") and type(operands[0]) is not Destination:
        text = f"*{text}"
    return Template(f"\t{'lock ' * locked}{_mnemonic(instruction)} {text}".rstrip(), tuple(places))
