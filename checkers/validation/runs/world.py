"""What a concrete run takes from outside: its inputs, what callees do, and the layout of memory.

Objects and the heap lie where a process with 39 address bits could have them.
"""

from __future__ import annotations

from collections.abc import Mapping
from random import Random

from ..nodes import Object

PAGE = 1 << 12
REGION = 1 << 24
"""Each object has one, in whose middle it starts. So does each pointer that is drawn."""
OBJECTS = range(0x10 << 32, 0x18 << 32)
HEAP = range(0x20 << 32, 0x28 << 32)
MAPPABLE = range(16 * PAGE, 1 << 38)


class Layout:
    """The addresses of objects, which all runs of one function share."""

    def __init__(self) -> None:
        self._addresses: dict[Object, int] = {}
        self._objects: list[Object] = []

    def address(self, target: Object) -> int:
        if target not in self._addresses:
            self._addresses[target] = OBJECTS.start + len(self._objects) * REGION + REGION // 2
            self._objects.append(target)
        return self._addresses[target]

    def object_near(self, address: int) -> Object | None:
        number = (address - OBJECTS.start) // REGION
        return self._objects[number] if 0 <= number < len(self._objects) else None

    def describe(self, address: int) -> str:
        if (target := self.object_near(address)) is None:
            return hex(address)
        return f"{target.name} + {address - self.address(target)}".replace("+ -", "- ")


def heap_pointer(number: int) -> int:
    """It lies near a page's end, so that a loop which overruns its array soon faults."""
    return HEAP.start + number % (len(HEAP) // REGION) * REGION + REGION // 2 - 256


def output_name(label: str, events: int) -> str:
    return f"{label} after event {events}"


class World:
    """Gives both versions the same inputs. What was not fixed beforehand follows from the seed."""

    def __init__(
        self,
        layout: Layout,
        seed: int,
        inputs: Mapping[str, int],
        memory: Mapping[int, Mapping[int, int]],
    ) -> None:
        """`memory` has the bytes on entry, under 0, and those that each numbered event writes."""
        self.layout = layout
        self.writes = memory
        self._random = Random(seed)
        self._inputs = dict(inputs)
        self._memory = dict(memory.get(0, {}))
        self.junk = self._random.getrandbits(128)
        """What the second version finds in an undefined value."""

    def _draw(self) -> int:
        small, pointer = self._random.randrange(6), heap_pointer(self._random.getrandbits(16))
        return self._random.choice((small, small << 32 | 1, pointer, pointer))

    def value(self, name: str, width: int) -> int:
        if name not in self._inputs:
            self._inputs[name] = self._draw()
        return self._inputs[name] & (1 << width) - 1

    def is_set(self, name: str) -> bool:
        """Whether an input was fixed beforehand, and not to zero."""
        return bool(self._inputs.get(name))

    def byte(self, address: int) -> int:
        """What memory held on entry."""
        if address not in self._memory:
            for offset, byte in enumerate(self._draw().to_bytes(8, "little")):
                self._memory.setdefault(address - address % 8 + offset, byte)
        return self._memory[address]
