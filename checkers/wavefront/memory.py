"""One space of 64-bit addresses, in which LDS and a lane's scratch have apertures as on the GPU."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .values import FLAGS, Fault, ones

SHARED_BASE = 0xFFFE << 32
PRIVATE_BASE = 0xFFFF << 32
"""Both fit the 48 bits of a buffer's descriptor."""
APERTURE_SIZE = 1 << 32
_SPACING = 1 << 36
"""Between buffers, so that a stray access meets none."""
_LARGEST_SCRATCH = 1 << 18


@dataclass(eq=False)
class Region:
    name: str
    data: bytearray | memoryview
    flags: bytearray | None = None
    """Which bits are undefined, if any may be."""
    is_writable: bool = True
    origins: dict[int, str] = field(default_factory=dict[int, str])
    """By the number of a word, where the undefined bits that were stored in it came from."""

    @staticmethod
    def unwritten(name: str, size: int) -> Region:
        return Region(name, bytearray(size), bytearray(b"\xff" * size))

    def load(self, offset: int, size: int) -> int:
        """A wide load may run past the end, where bits are undefined."""
        end = offset + size
        data = self.data[offset:end]
        flags = int.from_bytes(self.flags[offset:end], "little") if self.flags else 0
        if len(data) < size and not self.ends_in_word(offset, size):
            flags |= ones(8 * size) - ones(8 * len(data))
        return int.from_bytes(data, "little") | flags << FLAGS

    def ends_in_word(self, offset: int, size: int) -> bool:
        """An atomic on a byte or a half works on its whole word, whose padding is zero."""
        return size == 4 and offset % 4 == 0 and offset < len(self.data) < offset + 4

    def store(self, offset: int, size: int, value: int) -> None:
        end = offset + size
        if end > len(self.data):
            self._extend(offset, end)
        if not self.is_writable:
            raise Fault(f"stores to {self.name}, which is read-only")
        self.data[offset:end] = (value & ones(FLAGS)).to_bytes(size, "little")
        if self.flags is not None:
            self.flags[offset:end] = (value >> FLAGS).to_bytes(size, "little")

    def _extend(self, offset: int, end: int) -> None:
        raise Fault(f"stores at byte {offset} of {self.name}, which has {len(self.data)} bytes")

    def why_undefined(self, offset: int, size: int) -> str:
        """Of a load that gave undefined bits."""
        if offset + size > len(self.data):
            return f"byte {offset} of {self.name}, which has {len(self.data)} bytes"
        return f"byte {offset} of {self.name}, where nothing had stored a value"


class Scratch(Region):
    """A lane's stack, which grows as it is written."""

    def __init__(self) -> None:
        self._data, self._flags = bytearray(), bytearray()
        super().__init__("scratch", self._data, self._flags)

    def _extend(self, offset: int, end: int) -> None:
        if end > _LARGEST_SCRATCH:
            raise Fault(f"stores at byte {offset} of scratch, which has {_LARGEST_SCRATCH} bytes")
        self._flags.extend(b"\xff" * (end - len(self._data)))
        self._data.extend(bytes(end - len(self._data)))

    def ends_in_word(self, offset: int, size: int) -> bool:
        return False

    def forget_from(self, offset: int) -> None:
        del self._data[offset:], self._flags[offset:]
        self.origins = {word: text for word, text in self.origins.items() if 4 * word < offset}

    def why_undefined(self, offset: int, size: int) -> str:
        return f"byte {offset} of scratch, where nothing had stored a value"


class Span(NamedTuple):
    region: Region
    offset: int
    size: int

    @property
    def words(self) -> range:
        return range(self.offset // 4, (self.offset + self.size + 3) // 4)


class Memory:
    """What all work-groups share."""

    def __init__(self) -> None:
        self._regions: dict[int, Region] = {}

    def add(self, region: Region) -> int:
        """Gives its address."""
        number = len(self._regions) + 1
        self._regions[number] = region
        return number * _SPACING

    def find(self, address: int) -> tuple[Region, int]:
        number, offset = divmod(address, _SPACING)
        if number not in self._regions:
            raise Fault(f"reaches the address {address:#x}, which is in no buffer")
        return self._regions[number], offset
