"""What a concrete run takes from outside: registers, the results of calls, and memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from ...analysis.folding import signed

_EDGES = (0, 1, 2, 3, 8, -1, -7, 255, 1 << 31, (1 << 31) - 1, -(1 << 31), 1 << 32, 1 << 63)


@dataclass(frozen=True, slots=True)
class Arrival:
    """A register on entry, or after so many calls."""

    register: str
    calls: int = 0

    def __str__(self) -> str:
        return f"{self.register} {f'after call {self.calls}' if self.calls else 'on entry'}"


class World:
    """Gives both versions the same inputs. What was not fixed beforehand follows from the seed."""

    def __init__(
        self,
        seed: int,
        registers: Mapping[Arrival, int] | None = None,
        memory: Mapping[int, int] | None = None,
    ) -> None:
        self._random = Random(seed)
        self._registers = dict(registers or {})
        self._memory = dict(memory or {})
        self._drawn: list[int] = []
        self.inputs: dict[str, int] = {}
        """What the runs have read, for the report."""

    def _draw(self) -> int:
        # Repeats make pointers alias, and small numbers let loops end.
        edge = self._random.choice(_EDGES)
        number = self._random.choice([edge, edge, self._random.getrandbits(64), *self._drawn[-2:]])
        self._drawn.append(signed(number, 64))
        return self._drawn[-1]

    def register(self, arrival: Arrival, low: int, high: int) -> int:
        """The register's value. If it is still open, one between these bounds is taken."""
        if arrival not in self._registers:
            self._registers[arrival] = low + (self._draw() - low) % (high - low + 1)
        number = signed(self._registers[arrival], 64)
        self.inputs[str(arrival)] = number % 2**64
        return number

    def byte(self, address: int) -> int:
        """What memory held on entry."""
        if address not in self._memory:
            for offset, byte in enumerate(self._draw().to_bytes(8, "little", signed=True)):
                self._memory.setdefault(address - address % 8 + offset, byte)
        return self._memory[address]
