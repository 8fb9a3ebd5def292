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
"""The offset of 32 bits, how they are filled, the symbol, and what is added to its address.
A run reads many thousands, and a plain tuple is the quickest to read."""

_UNMAPPED = 0x7FF0_0000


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
    data: bytes
    holes: Sequence[Hole]
    code_size: int = 0
    """If it is code: where that ends, and its table for the runtime starts."""


def record(words: Sequence[int], start: int = 0) -> Piece:
    """Of 32-bit numbers and addresses, for that offset in a larger piece."""
    holes = [
        word.hole(start + 4 * index, CELL if word.symbol[0] == METHOD else ABSOLUTE)
        for index, word in enumerate(words)
        if type(word) is Address
    ]
    return Piece(struct.pack(f"<{len(words)}I", *words), holes)


def code_piece(code: bytes | bytearray, holes: Iterable[Hole], table: Sequence[Any]) -> Piece:
    """`table` has the words of a `CodeTable`."""
    padded = bytes(code) + b"\xcc" * (-len(code) % 4)
    tail = record(table, len(padded))
    return Piece(padded + tail.data, [*holes, *tail.holes], len(padded))
