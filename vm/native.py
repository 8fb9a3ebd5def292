"""The C runtime, loaded into this process, and raw memory."""

import ctypes
import struct
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_int32, c_size_t, c_uint32, c_void_p

from ..runtime.java.build import runtime_path

Compiler = ctypes.CFUNCTYPE(c_uint32, c_uint32)
Answerer = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t)

_FIRST_PAGE = 4096
_LOW_MEMORY = (ctypes.c_char * (2**31 - _FIRST_PAGE)).from_address(_FIRST_PAGE)
_QUICK = {
    "ld_start": (None, c_void_p, c_char_p),
    "ld_immortal": (c_void_p, c_size_t),
    "ld_array_class": (c_void_p, c_void_p),
    "ld_primitive_class": (c_void_p, c_int),
    "ld_literal": (c_void_p, c_char_p, c_int32),
    "ld_register_code": (None, c_uint32),
    "ld_code_file": (c_int,),
    "ld_patch": (None, c_void_p, c_char_p, c_size_t),
    "ld_fill": (None, c_void_p, c_uint32, c_char_p, c_size_t, c_char_p),
    "ld_set_compiler": (None, Compiler),
    "ld_set_oracle": (None, Answerer),
    "ld_set_batch_optimizer": (None, Compiler),
    "ld_set_halter": (None, Compiler),
    "ld_freeze": (None,),
    "ld_request": (None, c_uint32),
    "ld_start_jni": (None, c_void_p, c_void_p),
    "ld_free": (None, c_void_p),
}
"""These keep Python's lock: with OPT at work, getting it back would take milliseconds. None of
them waits for a thread that wants the lock, since such a thread counts as stopped."""
_WAITING = {
    "ld_run_main": (c_int, c_void_p, c_uint32, c_char_p, c_int32, c_int32),
    "ld_invoke": (None, c_void_p),
    "ld_ask_loader": (None, c_uint32, c_int32, c_char_p),
    "ld_next_hot": (c_int32, c_int32),
}


class Runtime:
    """`quick` and `waiting` have the routines that the tables above name."""

    def __init__(self) -> None:
        path = str(runtime_path() / "runtime.so")
        self.quick = ctypes.PyDLL(path)
        self.waiting = ctypes.CDLL(path)
        for library, signatures in ((self.quick, _QUICK), (self.waiting, _WAITING)):
            for name, (result, *parameters) in signatures.items():
                routine = getattr(library, name)
                routine.restype, routine.argtypes = result, parameters

    def routine(self, name: str) -> int | None:
        """The address of a routine that generated code may call."""
        found = getattr(self.quick, name, None)
        return found and ctypes.cast(found, c_void_p).value

    def allocate(self, size: int) -> int:
        """Zeroed memory below 2 GiB that lasts as long as the process."""
        return self.quick.ld_immortal(size)

    def fill(self, data: bytes, start: int, holes: bytes, addresses: Sequence[int]) -> bytearray:
        """A piece's data for the address `start`, given those of its symbols."""
        filled, table = bytearray(data), struct.pack(f"<{len(addresses)}I", *addresses)
        first = ctypes.byref(ctypes.c_char.from_buffer(filled))
        self.quick.ld_fill(first, start, holes, len(holes) // 8, table)
        return filled


def write_bytes(address: int, data: bytes | bytearray) -> None:
    """Unlike `ctypes.memmove`, this keeps Python's lock, so no other thread sees it half done."""
    struct.pack_into(f"{len(data)}s", _LOW_MEMORY, address - _FIRST_PAGE, data)


def read_words(address: int, count: int) -> list[int]:
    return list(struct.unpack_from(f"<{count}I", _LOW_MEMORY, address - _FIRST_PAGE))


def write_longs(address: int, longs: Sequence[int]) -> None:
    struct.pack_into(f"<{len(longs)}q", _LOW_MEMORY, address - _FIRST_PAGE, *longs)


def read_longs(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack_from(f"<{count}q", _LOW_MEMORY, address - _FIRST_PAGE)


def set_word(address: int, value: int) -> None:
    """One aligned store, which other threads see whole."""
    c_uint32.from_address(address).value = value
