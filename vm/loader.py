"""Loads a compiled module into this process, for as long as an object lives.

`InMemory` is a small linker for x86-64. Its one mapping holds, in this order:

    code, and a stub for each function outside    read and run, once they are written
    the address of each symbol (the GOT), data    read and write

`SharedLibrary` leaves the work to the system's tools, and so serves any CPU and any module.
"""

import ctypes
import mmap
import struct
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..diagnostics import Error
from ..diagnostics.ir import error_at
from ..dialects import ext, mach
from ..dialects.ext import linkage
from ..dialects.ext.assembly import MODULE_ASSEMBLY
from ..dialects.ext.hardening import LANDING_MARKS
from ..dialects.ext.layout import POINTER_SIZE, align_up
from ..dialects.mach.exceptions import PERSONALITY
from ..runtime.toolchain import host_cpu, toolchain
from ..targets.data import defined_image
from ..targets.symbols import linkage_of, name_of
from ..targets.x86.encoding import MachineCode
from . import pages
from .code_cache import displacement

_ALIGNMENT = 16
_JUMP_THROUGH = b"\xff\x25"
"""`jmp *displacement(%rip)`"""
_STUB_SIZE = 8
_SUPPORT_LIBRARIES = ("libm.so.6", "libgcc_s.so.1", "libatomic.so.1")


class Loaded(Protocol):
    def address(self, name: str) -> int:
        """Of a symbol that the module exports."""
        ...


@cache
def _libraries() -> list[ctypes.CDLL]:
    """The process itself, and what a C compiler would link with."""
    found = [ctypes.CDLL(None)]
    for name in _SUPPORT_LIBRARIES:
        with suppress(OSError):
            found.append(ctypes.CDLL(name))
    return found


def find_in_process(name: str) -> int | None:
    for library in _libraries():
        with suppress(AttributeError, ValueError):
            return ctypes.cast(library[name], ctypes.c_void_p).value
    return None


def needs_system_linker(module: ModuleOp) -> bool:
    """Only the dynamic linker can give each thread a variable, act on a named section or an
    alias, or show the code to the unwinder. Only an assembler reads text, or writes marks."""
    if host_cpu() != "x86_64" or module.attributes.keys() & {MODULE_ASSEMBLY, LANDING_MARKS}:
        return True
    return any(
        linkage.section_of(op)
        or linkage.ALIASES in op.attributes
        or PERSONALITY in op.attributes
        or (isinstance(op, llvm.GlobalOp) and op.thread_local_)
        or ext.AssemblyOp in map(type, op.walk())
        for op in module.ops
    )


class _Layout:
    """Hands out offsets in a mapping that is still to be made."""

    def __init__(self) -> None:
        self.size = 0
        self.alignment = mmap.PAGESIZE

    def reserve(self, size: int, alignment: int) -> int:
        start = align_up(self.size, alignment)
        self.size = start + max(size, 1)
        self.alignment = max(self.alignment, alignment)
        return start


class InMemory:
    def __init__(self, module: ModuleOp, declarations: Mapping[str, Operation]) -> None:
        """Code generation drops most declarations, which say where a missing symbol was named."""
        ops = {name_of(op): op for op in module.ops}
        code = {name: MachineCode(op) for name, op in ops.items() if isinstance(op, mach.FuncOp)}
        images = _images(ops)
        users = (*code.values(), *images.values())
        mentioned = dict.fromkeys(name for each in users for name in each.symbols)
        outside = [name for name in mentioned if name not in code and name not in images]
        self._addresses = {name: _find(name, declarations.get(name)) for name in outside}

        layout = _Layout()
        offsets = {name: layout.reserve(len(code[name]), _alignment(ops[name])) for name in code}
        stubs = {name: layout.reserve(_STUB_SIZE, _STUB_SIZE) for name in outside}
        code_size = layout.reserve(0, mmap.PAGESIZE)
        got = {name: layout.reserve(POINTER_SIZE, POINTER_SIZE) for name in mentioned}
        for name, image in images.items():
            offsets[name] = layout.reserve(image.size, _alignment(ops[name]))

        base = self._map(layout)
        self._addresses |= {name: base + offset for name, offset in offsets.items()}
        within_reach = offsets | stubs
        for name, each in code.items():
            at = self.address(name)
            _write(
                at, each.linked(at, lambda to: base + within_reach[to], lambda to: base + got[to])
            )
        for name, offset in stubs.items():
            end = offset + len(_JUMP_THROUGH) + 4
            _write(base + offset, _JUMP_THROUGH + displacement(end, got[name]))
        for name, offset in got.items():
            _write(base + offset, self._bytes_of(ext.Address(name)))
        for name, image in images.items():
            for piece in image.pieces:
                _write(self.address(name) + piece.offset, self._bytes_of(piece.content))
        pages.protect(base, code_size, mmap.PROT_READ | mmap.PROT_EXEC)

    def address(self, name: str) -> int:
        return self._addresses[name]

    def _map(self, layout: _Layout) -> int:
        size = layout.size + layout.alignment - mmap.PAGESIZE
        private = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        start = pages.map_pages(size, mmap.PROT_READ | mmap.PROT_WRITE, private)
        # At exit, another thread may still be running the code.
        weakref.finalize(self, pages.unmap, start, size).atexit = False
        return align_up(start, layout.alignment)

    def _bytes_of(self, content: bytes | ext.Repeat | ext.Address) -> bytes:
        if isinstance(content, ext.Address):
            return struct.pack("<q", self.address(content.symbol) + content.addend)
        return content[:]


def _write(address: int, data: bytes) -> None:
    ctypes.memmove(address, data, len(data))


def _alignment(op: Operation) -> int:
    stated = ext.global_alignment(op) if isinstance(op, llvm.GlobalOp) else None
    return max(stated or linkage.stated_alignment(op) or 1, _ALIGNMENT)


def _images(ops: Mapping[str, Operation]) -> dict[str, ext.Image]:
    """The smallest first, so that a huge one puts no other out of the code's reach."""
    found = [
        (name, image)
        for name, op in ops.items()
        if isinstance(op, llvm.GlobalOp) and (image := defined_image(op)) is not None
    ]
    return dict(sorted(found, key=lambda pair: pair[1].size))


def _find(name: str, declaration: Operation | None) -> int:
    if (address := find_in_process(name)) is not None:
        return address
    cause = f"'{name}' is defined neither in the module nor in this process"
    if declaration is None:
        raise Error(cause)
    if linkage_of(declaration) != "extern_weak":
        raise error_at(declaration, cause)
    return 0


class SharedLibrary:
    def __init__(self, assembly: str) -> None:
        with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
            source, library = Path(folder, "module.s"), Path(folder, "module.so")
            source.write_bytes(assembly.encode(errors="surrogateescape"))
            # The module's own definitions win over those of the process, as they do in memory.
            flags = [
                "-shared",
                "-Wl,-Bsymbolic",
                *(["-latomic"] if "__atomic_" in assembly else []),
            ]
            toolchain().link([source], library, flags)
            try:
                self._library = ctypes.CDLL(str(library))
            except OSError as error:
                raise Error(str(error).removeprefix(f"{library}: ")) from None
        close = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("dlclose", _libraries()[0]))
        weakref.finalize(self, close, self._library._handle).atexit = False

    def address(self, name: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self._library, name))
