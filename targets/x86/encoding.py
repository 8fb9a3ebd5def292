"""Machine code from a listing, by iced-x86.

Code is encoded before its address is known. Each mention of a symbol leaves a 32-bit hole, which
`MachineCode.linked` fills; jumps, constants and tables are relative, and need nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import iced_x86 as iced

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.lir import fits_32
from ...dialects.mach import Symbol
from ...runtime.java.tables import CodeTable
from .code_table import code_table
from .listing import Address, Destination, Instruction, Label, Listing, Operand, Register, Text

_LOOP_ALIGNMENT = 16
_MOST_PADDING = 10
_PATCH_UNIT = 8
"""A direct call's displacement lies within one such word, so that one store can redirect it."""
_ROUNDS = 6
"""How often jumps are lengthened one by one. After that, all become long."""


@dataclass(frozen=True, slots=True)
class Hole:
    """32 bits that take the address of `place`, less that of `origin` if there is one."""

    offset: int
    place: Symbol | Label
    origin: int | None = None


class Relocation(NamedTuple):
    """32 bits that take a symbol's address plus `addend`; if relative, less that of their end."""

    offset: int
    symbol: str
    addend: int
    is_relative: bool


class _Encoded(NamedTuple):
    data: bytes
    holes: tuple[Hole, ...] = ()


def _spellings(operand: Operand) -> Sequence[str]:
    """How iced's names for opcodes may describe this operand, the shortest encoding first."""
    match operand:
        case Register(bits=128):
            return ("XMM", *(f"XMMM{bits}" for bits in (128, 64, 32, 16, 8)))
        case Register(bits=256):
            return ("YMM", "YMMM256")
        case Register(bits=32):
            return ("R32", "RM32", "R32M16", "R32M8")
        case Register("cl"):
            return ("R8", "RM8", "CL")
        case Register(bits=bits):
            return (f"R{bits}", f"RM{bits}")
        case Address(bits):
            return (f"RM{bits}", f"M{bits}", f"XMMM{bits}", f"YMMM{bits}", "M")
        case Destination():
            return ("REL32_64",)
        case Symbol():
            return ("IMM32",)
        case _:
            return [f"IMM{n}" for n in (8, 16, 32, 64) if -(1 << n - 1) <= operand < 1 << n - 1]


@cache
def _code(mnemonic: str, spellings: tuple[tuple[str, ...], ...]) -> Any:
    stem = "RETNQ" if mnemonic == "ret" else mnemonic.upper()
    if mnemonic in ("inc", "dec"):  # Their forms of one byte are prefixes in 64-bit code.
        spellings = tuple(tuple(x for x in each if x != "R32") for each in spellings)
    for prefix, choice in product(("", "VEX_"), product(*reversed(spellings))):
        if code := getattr(iced.Code, "_".join((prefix + stem, *reversed(choice))), None):
            return code
    raise Error(f"x86-64 has no `{mnemonic}` with these operands")


def _register(name: str | None) -> Any:
    spelled = (name or "none").upper()
    return getattr(
        iced.Register, spelled[:-1] + "L" if spelled[0] + spelled[-1] == "RB" else spelled
    )


def _memory(address: Address) -> iced.MemoryOperand:
    base = iced.Register.RIP if address.is_relative else _register(address.base)
    known = address.displacement if isinstance(address.displacement, int) else None
    size = 8 if known is None or address.base is None else int(known != 0)
    index, segment = _register(address.index_register), _register(address.segment)
    return iced.MemoryOperand(base, index, address.scale, known or 0, size, False, segment)


def _argument(operand: Operand) -> tuple[str, object]:
    """The word for an operand in the name of iced's constructor, and what that takes."""
    if isinstance(operand, Register):
        return "reg", _register(operand.name)
    if isinstance(operand, Address):
        return "mem", _memory(operand)
    value = operand if isinstance(operand, int) else 0
    return "i32" if fits_32(value) else "i64", value


def _assemble(instruction: iced.Instruction) -> tuple[bytes, iced.ConstantOffsets]:
    encoder = iced.Encoder(64)
    encoder.encode(instruction, 0)
    return bytes(encoder.take_buffer()), encoder.get_constant_offsets()


@lru_cache(maxsize=1 << 14)
def _encode(instruction: Instruction) -> _Encoded:
    mnemonic, operands, locked = instruction
    code = _code(mnemonic, tuple(tuple(_spellings(operand)) for operand in operands))
    if operands and isinstance(operands[0], Destination):
        data, _ = _assemble(iced.Instruction.create_branch(code, 0))
        return _Encoded(data, (Hole(len(data) - 4, operands[0].place, len(data)),))
    words, arguments = zip(*map(_argument, operands), strict=True) if operands else ((), ())
    made = getattr(iced.Instruction, "_".join(("create", *words)))(code, *arguments)
    made.has_lock_prefix = locked
    data, offsets = _assemble(made)
    holes: list[Hole] = []
    for operand in operands:
        if isinstance(operand, Symbol):
            holes.append(Hole(offsets.immediate_offset, operand))
        elif isinstance(operand, Address) and not isinstance(operand.displacement, int):
            origin = len(data) if operand.is_relative else None
            holes.append(Hole(offsets.displacement_offset, operand.displacement, origin))
    return _Encoded(data, tuple(holes))


@cache
def _short_jump(mnemonic: str, distance: int) -> bytes:
    code = getattr(iced.Code, f"{mnemonic.upper()}_REL8_64")
    return _assemble(iced.Instruction.create_branch(code, (2 + distance) % (1 << 64)))[0]


@cache
def _padding(size: int) -> bytes:
    """As few `nop`s as fill `size` bytes."""
    if size < 3:
        return b"\x66" * (size - 1) + b"\x90" * bool(size)
    index, displacement = {3: (0, 0), 4: (0, 1), 5: (1, 1), 7: (0, 8), 8: (1, 8)}.get(size, (0, -1))
    if displacement < 0:
        return b"\x66" + _padding(size - 1)
    rax = iced.Register.RAX
    memory = iced.MemoryOperand(rax, rax if index else iced.Register.NONE, 1, 0, displacement)
    return _assemble(iced.Instruction.create_mem(iced.Code.NOP_RM32, memory))[0]


def _label_jumped_to(line: Instruction) -> Label | None:
    first = line.operands[0] if line.operands else None
    return first.place if type(first) is Destination and type(first.place) is Label else None


def _is_direct_call(line: Instruction) -> bool:
    return line.mnemonic == "call" and type(line.operands[0]) is Destination


class MachineCode:
    """A function's code and constant area, for any address that is a multiple of 16."""

    def __init__(self, function: mach.FuncOp) -> None:
        self._function = function
        self._listing = listing = Listing(function)
        for line in listing.code:
            if type(line) is Text:
                raise error_at(line.op, "inline assembly is not supported in memory; build a file")
        self._offsets: dict[Label | Symbol, int] = {}
        self._starts: list[int] = []
        self._encoded = [
            _encode(line) if type(line) is Instruction else None for line in listing.code
        ]
        self._short = {
            number: label
            for number, line in enumerate(listing.code)
            if type(line) is Instruction and (label := _label_jumped_to(line))
        }
        self._relax()
        self._data = bytearray()
        self._holes: list[Hole] = []
        self.direct_calls: list[tuple[int, str]] = []
        """The offset of each direct call's displacement, and the symbol that it calls."""
        self._write_code()
        self._write_constants()

    def __len__(self) -> int:
        return len(self._data)

    def _place_lines(self) -> None:
        self._starts, offset = [], 0
        for number, (line, encoded) in enumerate(
            zip(self._listing.code, self._encoded, strict=True)
        ):
            if type(line) is Label:
                self._offsets[line] = offset
            elif type(line) is not Instruction:
                offset += padding if (padding := -offset % _LOOP_ALIGNMENT) <= _MOST_PADDING else 0
            elif _is_direct_call(line) and (room := -(offset + 1) % _PATCH_UNIT) < 4:
                offset += room
            self._starts.append(offset)
            if encoded is not None:
                offset += 2 if number in self._short else len(encoded.data)

    def _distance(self, number: int) -> int:
        return self._offsets[self._short[number]] - self._starts[number] - 2

    def _relax(self) -> None:
        """Start with every jump short, and lengthen those that do not reach."""
        for _ in range(_ROUNDS):
            self._place_lines()
            far = [number for number in self._short if not -128 <= self._distance(number) < 128]
            if not far:
                return
            for number in far:
                del self._short[number]
        self._short.clear()
        self._place_lines()

    def _write_code(self) -> None:
        data = self._data
        for number, (line, encoded) in enumerate(
            zip(self._listing.code, self._encoded, strict=True)
        ):
            start = self._starts[number]
            data += _padding(start - len(data))
            if type(line) is not Instruction or encoded is None:
                continue
            if number in self._short:
                data += _short_jump(line.mnemonic, self._distance(number))
                continue
            data += encoded.data
            for hole in encoded.holes:
                origin = None if hole.origin is None else start + hole.origin
                self._holes.append(Hole(start + hole.offset, hole.place, origin))
                if _is_direct_call(line) and isinstance(hole.place, Symbol):
                    self.direct_calls.append((start + hole.offset, hole.place.name))

    def _write_constants(self) -> None:
        data = self._data
        for (bits, value), label in self._listing.constants.items():
            data += bytes(-len(data) % (bits // 8))
            self._offsets[label] = len(data)
            data += value.to_bytes(bits // 8, "little")
        for table, entries in self._listing.tables.items():
            data += bytes(-len(data) % 4)
            start = self._offsets[table] = len(data)
            data += struct.pack(f"<{len(entries)}i", *(self._offsets[e] - start for e in entries))
        for table, entries in self._listing.address_tables.items():
            data += bytes(-len(data) % 8)
            self._offsets[table] = len(data)
            data += bytes(8 * len(entries))

    @property
    def symbols(self) -> list[str]:
        """Those that the code mentions, each once."""
        places = (hole.place for hole in self._holes if hole.place not in self._offsets)
        return list(dict.fromkeys(place.name for place in places if isinstance(place, Symbol)))

    def linked(
        self,
        address: int,
        resolve: Callable[[str], int],
        got_entry: Callable[[str], int] | None = None,
    ) -> bytes:
        """The bytes to put at `address`, given where each symbol lies. `got_entry` gives the
        place of a word that holds a symbol's address."""
        data = bytearray(self._data)
        for hole in self._holes:
            place = hole.place
            if isinstance(place, Label) or place in self._offsets:
                value = address + self._offsets[place]
            elif place.modifier is None:
                value = resolve(place.name) + place.offset
            elif place.modifier == "gotpcrel" and got_entry is not None:
                value = got_entry(place.name) + place.offset
            else:
                raise Error(f"the relocation `{place.modifier}` of `{place.name}` needs a linker")
            if hole.origin is not None:
                value -= address + hole.origin
            if not fits_32(value):
                raise Error(f"{place} lies beyond the 32 bits that code can reach")
            struct.pack_into("<i", data, hole.offset, value)
        for table, entries in self._listing.address_tables.items():
            addresses = [address + self._offsets[entry] for entry in entries]
            struct.pack_into(f"<{len(entries)}Q", data, self._offsets[table], *addresses)
        return bytes(data)

    def unlinked(self) -> tuple[bytes, list[Relocation]]:
        """The bytes, and what is left to do once they have an address."""
        data, relocations = bytearray(self._data), list[Relocation]()
        for hole in self._holes:
            place, origin = hole.place, hole.origin
            if isinstance(place, Label) and origin is not None:
                struct.pack_into("<i", data, hole.offset, self._offsets[place] - origin)
            elif isinstance(place, Label) or place.modifier is not None:
                raise Error(f"{place} needs a linker")
            else:
                addend = place.offset + (0 if origin is None else hole.offset + 4 - origin)
                relocations.append(Relocation(hole.offset, place.name, addend, origin is not None))
        return bytes(data), relocations

    def table(self, address: int) -> CodeTable:
        """What Java's runtime must know about the code, once it lies at `address`."""
        offsets = self._offsets
        return code_table(
            self._function, self._listing, lambda label, by: address + offsets[label] + by
        )
