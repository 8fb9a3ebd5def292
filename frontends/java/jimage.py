"""A JDK's `lib/modules`: a perfect hash table from `/module/path` to the bytes of a resource."""

import mmap
import struct
import zlib
from enum import IntEnum
from pathlib import Path

from ...diagnostics import Error, Place

_MAGIC = 0xCAFEDADA
_HEADER = struct.Struct("=7I")
_COMPRESSION_HEADER = struct.Struct("=IQQIIB")
_MULTIPLIER = 0x01000193


class _Attribute(IntEnum):
    MODULE = 1
    PARENT = 2
    BASE = 3
    EXTENSION = 4
    OFFSET = 5
    COMPRESSED_SIZE = 6
    SIZE = 7


def _hash(name: bytes, seed: int) -> int:
    for byte in name:
        seed = (seed * _MULTIPLIER ^ byte) & 0x7FFFFFFF
    return seed


class ModuleImage:
    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            header = file.read(_HEADER.size).ljust(_HEADER.size)
            magic, _, _, _, self._length, locations_size, strings_size = _HEADER.unpack(header)
            if magic != _MAGIC:
                raise Error("this is not a JDK's module image", Place(str(path)))
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._offsets = _HEADER.size + 4 * self._length
        self._locations = self._offsets + 4 * self._length
        self._strings = self._locations + locations_size
        self._contents = self._strings + strings_size

    def _word(self, table: int, index: int) -> int:
        return struct.unpack_from("=i", self._data, table + 4 * index)[0]

    def _string(self, offset: int) -> str:
        start = self._strings + offset
        return self._data[start : self._data.find(b"\0", start)].decode(errors="replace")

    def _location(self, index: int) -> list[int]:
        attributes = [0] * 8
        position = self._locations + self._word(self._offsets, index)
        while kind := self._data[position] >> 3:
            end = position + 2 + (self._data[position] & 7)
            attributes[kind] = int.from_bytes(self._data[position + 1 : end])
            position = end
        return attributes

    def _name(self, location: list[int]) -> str:
        module, parent, base, extension = map(self._string, location[1 : _Attribute.OFFSET])
        folders = "".join(f"/{part}" for part in (module, parent) if part)
        return f"{folders}/{base}.{extension}" if extension else f"{folders}/{base}"

    def _find(self, name: str) -> bytes | None:
        key = name.encode()
        redirect = self._word(_HEADER.size, _hash(key, _MULTIPLIER) % self._length)
        if not redirect:
            return None
        index = -1 - redirect if redirect < 0 else _hash(key, redirect) % self._length
        location = self._location(index)
        if self._name(location) != name:
            return None
        start = self._contents + location[_Attribute.OFFSET]
        if size := location[_Attribute.COMPRESSED_SIZE]:
            return self._decompress(self._data[start : start + size])
        return self._data[start : start + location[_Attribute.SIZE]]

    def _decompress(self, stored: bytes) -> bytes:
        method = self._string(_COMPRESSION_HEADER.unpack_from(stored)[3])
        if method != "zip":
            raise Error(f"the compression '{method}' is not supported", Place(str(self.path)))
        return zlib.decompress(stored[_COMPRESSION_HEADER.size :])

    def read(self, resource: str) -> bytes | None:
        package = resource.rpartition("/")[0].replace("/", ".")
        modules = self._find(f"/packages/{package}") if package else None
        for _, module in struct.iter_unpack("=II", modules or b""):
            if (data := self._find(f"/{self._string(module)}/{resource}")) is not None:
                return data
        return None

    def read_in(self, module: str, resource: str) -> bytes | None:
        return self._find(f"/{module}/{resource}")

    def class_resources(self) -> list[str]:
        """Without their modules. Those outside packages only describe a module."""
        names = (self._name(self._location(index)) for index in range(self._length))
        resources = (name[1:].partition("/")[2] for name in names if name.endswith(".class"))
        return [resource for resource in resources if "/" in resource]

    def origin(self, resource: str) -> str:
        return f"{self.path}!/{resource}"
