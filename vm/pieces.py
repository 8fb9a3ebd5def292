"""Code and records that can lie anywhere, in this run or a later one.

A symbol says all that the linker must know to give it an address, so that no class file is read
to link a piece.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Symbol = tuple[Any, ...]
"""One of these kinds, and then what its comment lists."""
CLASS = "class"  # the name, which may be an array's
METHOD = "method"  # the class, the name, the descriptor, the kinds of the arguments
STATIC = "static"  # the class, the name, the descriptor, the first value as bits or as text
STRING = "string"  # the text
ROUTINE = "routine"  # the name
THROWER = "thrower"  # the name of a `LinkageError`, the message

# These are given by whoever places a piece.
HERE: Symbol = ("the piece itself",)
COUNTERS: Symbol = ("the method's counters",)
BASELINE: Symbol = ("the method's code from JET",)
WAYS_OUT: Symbol = ("a loop's ways out",)
EXIT_ALARMS: Symbol = ("the alarms of a loop's ways out",)
LOOP_FUNCTION: Symbol = ("a loop's function",)
STATIC_ROOTS: Symbol = ("the static fields that hold references",)

ABSOLUTE, RELATIVE, CELL, CALL = range(4)
"""How a hole is filled. The last two are like the first, but follow a method to its newest code."""
Hole = tuple[int, int, Symbol, int]
"""The offset of 32 bits, how they are filled, the symbol, and what is added to its address."""

_UNMAPPED = 0x7FF0_0000
_write_word = struct.Struct("<i").pack_into


class Address(int):
    """Stands for a symbol's address while code is made.

    As a number it is wide enough to get 32 bits, and is far from all that is mapped, so code that
    kept it would fault.
    """

    symbol: Symbol
    addend: int

    @staticmethod
    def of(symbol: Symbol, addend: int = 0, number: int = 0) -> Address:
        """Addresses that are compared must have different numbers."""
        address = Address(_UNMAPPED - number + addend % 0x8_0000)
        address.symbol, address.addend = symbol, addend
        return address

    def __add__(self, distance: int) -> Address:
        return Address.of(self.symbol, self.addend + distance)

    def hole(self, offset: int, filling: int = ABSOLUTE) -> Hole:
        return offset, filling, self.symbol, self.addend


class Piece(NamedTuple):
    """A later run links thousands, so all is worked out but the symbols' addresses."""

    data: bytes
    """Each hole holds what it would if the piece and all symbols were at address 0."""
    symbols: Sequence[Symbol]
    holes: bytes
    """As `ld_fill` takes them."""
    cells: dict[Symbol, list[int]]
    calls: dict[Symbol, list[int]]
    """These two have the offsets of the holes that follow each method."""
    code_size: int
    """If it is code: where that ends, and its table for the runtime starts."""


def piece_of(
    words: Sequence[Any], code: bytes | bytearray = b"", holes: Iterable[Hole] = ()
) -> Piece:
    """Of 32-bit numbers and addresses. They may be the table of `code`, which comes first."""
    data = bytearray(code) + b"\xcc" * (-len(code) % 4)
    code_size = len(data)
    data += struct.pack(f"<{len(words)}I", *words)
    in_words = [
        (
            code_size + 4 * index,
            CELL if word.symbol[0] == METHOD else ABSOLUTE,
            word.symbol,
            word.addend,
        )
        for index, word in enumerate(words)
        if type(word) is Address
    ]
    numbers: dict[Symbol, int] = {}
    packed: list[int] = []
    patched: dict[int, dict[Symbol, list[int]]] = {CELL: {}, CALL: {}}
    for offset, filling, symbol, addend in (*holes, *in_words):
        is_relative = filling in (RELATIVE, CALL)
        _write_word(data, offset, addend - offset - 4 if is_relative else addend)
        packed += offset, numbers.setdefault(symbol, len(numbers)) << 1 | is_relative
        if filling in patched:
            patched[filling].setdefault(symbol, []).append(offset)
    table = struct.pack(f"<{len(packed)}I", *packed)
    return Piece(bytes(data), [*numbers], table, patched[CELL], patched[CALL], code_size)
