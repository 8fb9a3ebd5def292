"""Finds races on a work-group's LDS.

Only a barrier orders the accesses of two waves. Between two barriers, a byte that one wave writes
must not be touched by another, unless both are atomic or both write the same value. The lanes of
one wave run in step, so they race only where one store gives an address two values.
Sets of bytes are integers with a bit for each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from itertools import permutations
from typing import NamedTuple

from ...diagnostics import Error
from ...diagnostics.ir import error_at, place_of
from ...dialects.mach import Instr
from .semantics.integers import trailing_zeros
from .values import ones


class Kind(Enum):
    READ = "reads"
    WRITE = "writes"
    ATOMIC_READ = "atomically reads"
    ATOMIC_WRITE = "atomically writes"
    COMPARE_AND_SWAP = "compares and swaps"


_CONFLICTS = (
    (Kind.READ, Kind.WRITE),
    (Kind.READ, Kind.ATOMIC_WRITE),
    (Kind.READ, Kind.COMPARE_AND_SWAP),
    (Kind.ATOMIC_READ, Kind.WRITE),
    (Kind.ATOMIC_WRITE, Kind.WRITE),
    (Kind.COMPARE_AND_SWAP, Kind.WRITE),
)


class Accessor(NamedTuple):
    wave: int
    kind: Kind


def byte_set(offsets: Iterable[int], size: int) -> int:
    found, one_access = 0, ones(size)
    for offset in set(offsets):
        found |= one_access << offset
    return found


class Races:
    """The accesses since the last barrier."""

    def __init__(self) -> None:
        self._bytes: dict[Accessor, int] = defaultdict(int)
        self._by_instruction: dict[Accessor, dict[Instr, int]] = defaultdict(dict)
        self._overwrite: Error | None = None

    def note(self, op: Instr, accessor: Accessor, touched: int, changed: int = 0) -> None:
        """`changed` has the bytes to which a plain store gives a new value."""
        if accessor.kind is Kind.READ:  # Whoever else writes these must agree on their value.
            touched &= ~self._bytes[Accessor(accessor.wave, Kind.WRITE)]
        self._bytes[accessor] |= touched
        instructions = self._by_instruction[accessor]
        instructions[op] = instructions.get(op, 0) | touched
        if changed and self._overwrite is None:
            for other, written in self._bytes.items():
                if other.kind is Kind.WRITE and other != accessor and changed & written:
                    self._overwrite = self._race(accessor, other, changed & written, op)

    def check(self) -> None:
        if self._overwrite:
            raise self._overwrite
        for one, other in permutations(list(self._bytes), 2):
            if one.wave == other.wave or (one.kind, other.kind) not in _CONFLICTS:
                continue
            shared = self._bytes[one] & self._bytes[other]
            if one.kind is Kind.READ and other.kind is not Kind.WRITE:
                # LLVM starts a loop of compare-and-swap with a plain load, which is only a guess.
                shared &= ~self._bytes[Accessor(one.wave, Kind.COMPARE_AND_SWAP)]
            if shared:
                raise self._race(one, other, shared)

    def _race(self, one: Accessor, other: Accessor, shared: int, op: Instr | None = None) -> Error:
        byte = trailing_zeros(shared)
        op, rival = op or self._instruction(one, byte), self._instruction(other, byte)
        return error_at(
            op,
            f"a race on byte {byte} of LDS: {op.mir_name} {one.kind.value} it in wave {one.wave}, "
            f"and with no barrier between them {rival.mir_name} at {place_of(rival)} "
            f"{other.kind.value} it in wave {other.wave}",
        )

    def _instruction(self, accessor: Accessor, byte: int) -> Instr:
        instructions = self._by_instruction[accessor]
        return next(op for op, touched in instructions.items() if touched >> byte & 1)
