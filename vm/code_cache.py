"""Memory for machine code: one file in memory, mapped once to write and once to run.

The executable mapping lies below 2 GiB, so any code reaches any other with a 32-bit displacement.
"""

import ctypes
import mmap
import os
import struct

from ..diagnostics import Error
from .native import Runtime
from .pages import map_pages

_STUB_ROOM = 16 << 20
_METHOD_ROOM = 240 << 20
_ALIGNMENT = 16
_MAP_32BIT = 0x40
_EXECUTABLE = mmap.PROT_READ | mmap.PROT_EXEC
_JUMP = b"\xe9"


def displacement(end: int, target: int) -> bytes:
    """The operand of a call or jump that ends at `end`."""
    return struct.pack("<i", target - end)


class Region:
    """A part of the cache that fills from the bottom. `top` is where the next code will lie."""

    def __init__(self, memory: mmap.mmap, base: int, start: int, size: int) -> None:
        self._memory = memory
        self._base = base
        self.top = base + start
        self._end = self.top + size

    def append(self, code: bytes | bytearray) -> int:
        address = self.top
        if address + len(code) > self._end:
            raise Error("the code cache is full")
        offset = address - self._base
        self._memory[offset : offset + len(code)] = code
        self.top += len(code) + -len(code) % _ALIGNMENT
        return address


class CodeCache:
    """Stubs have a region of their own, so compiling a method does not move its address."""

    def __init__(self, runtime: Runtime) -> None:
        size = _STUB_ROOM + _METHOD_ROOM
        file = runtime.quick.ld_code_file()
        if file < 0:
            raise Error(f"cannot make the code cache: {os.strerror(-file)}")
        try:
            os.ftruncate(file, size)
            memory = mmap.mmap(file, size)
            base = map_pages(size, _EXECUTABLE, mmap.MAP_SHARED | _MAP_32BIT, file)
        finally:
            os.close(file)
        self._patch = runtime.quick.ld_patch
        self._to_writable = ctypes.addressof(ctypes.c_char.from_buffer(memory)) - base
        self.stubs = Region(memory, base, 0, _STUB_ROOM)
        self.methods = Region(memory, base, _STUB_ROOM, _METHOD_ROOM)

    def retarget(self, operand: int, target: int) -> None:
        """Change a call that others may be running. Its operand lies in one aligned word."""
        self._patch(operand + self._to_writable, displacement(operand + 4, target), 4)

    def redirect(self, stub: int, target: int) -> None:
        """Make a stub, whose first instruction has five bytes or more, jump to `target`."""
        self._patch(stub + self._to_writable, _JUMP + displacement(stub + 5, target), 5)
