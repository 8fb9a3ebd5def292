"""Pages of this process, by address: `mmap.mmap` cannot tell where read-only ones lie, nor change
what may be done with them."""

import ctypes
import os
from ctypes import c_int, c_long, c_size_t, c_ssize_t, c_void_p

from ..diagnostics import Error

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = c_ssize_t
_libc.mmap.argtypes = (c_void_p, c_size_t, c_int, c_int, c_int, c_long)
_libc.mprotect.argtypes = (c_void_p, c_size_t, c_int)
_libc.munmap.argtypes = (c_void_p, c_size_t)


def _checked(outcome: int) -> int:
    if outcome == -1:
        raise Error(f"cannot map memory for machine code: {os.strerror(ctypes.get_errno())}")
    return outcome


def map_pages(size: int, protection: int, flags: int, file: int = -1) -> int:
    return _checked(_libc.mmap(None, size, protection, flags, file, 0))


def protect(address: int, size: int, protection: int) -> None:
    _checked(_libc.mprotect(address, size, protection))


def unmap(address: int, size: int) -> None:
    _libc.munmap(address, size)
