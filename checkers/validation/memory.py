"""The memory of a concrete run, as bytes, any of which may be unknown."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from .world import World


@dataclass(frozen=True, slots=True)
class Address:
    """A place in a symbol, in the frame, or (with no base) in the memory that numbers reach."""

    base: str | tuple[Hashable, ...] | None
    offset: int

    def __add__(self, distance: int) -> Address:
        return Address(self.base, (self.offset + distance) % 2**64)

    @property
    def is_in_frame(self) -> bool:
        return isinstance(self.base, tuple)

    def __str__(self) -> str:
        return f"{self.offset:#x}" if self.base is None else f"{self.base}+{self.offset}"


class Memory:
    """An access may name its `pointer`, if the IR could say that it overlaps no other pointer.

    We do not read such promises. So where two pointers do meet, the bytes become unknown.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._stored: dict[Address, tuple[int | None, Hashable]] = {}
        self.changed: dict[Address, None] = {}
        """The bytes outside the frame that were written since this was last cleared."""

    def byte(self, address: Address) -> int | None:
        if address in self._stored:
            return self._stored[address][0]
        return self._world.byte(address.offset) if address.base is None else None

    def _is_disputed(self, address: Address, pointer: Hashable) -> bool:
        earlier = self._stored[address][1] if address in self._stored else None
        return None not in (earlier, pointer) and earlier != pointer

    def load(self, address: Address, size: int, pointer: Hashable) -> int | None:
        places = [address + offset for offset in range(size)]
        number = 0
        for place in reversed(places):
            if (byte := self.byte(place)) is None or self._is_disputed(place, pointer):
                return None
            number = number << 8 | byte
        if self._stored.keys().isdisjoint(places):
            self._world.inputs.setdefault(f"memory at {address}", number)
        return number

    def store(self, address: Address, size: int, number: int | None, pointer: Hashable) -> None:
        for offset in range(size):
            place = address + offset
            if self._is_disputed(place, pointer):
                # No later pointer equals this one, so the byte stays in dispute.
                self._stored[place] = None, object()
            else:
                self._stored[place] = (
                    None if number is None else number >> 8 * offset & 255,
                    pointer,
                )
            if not place.is_in_frame:
                self.changed[place] = None
