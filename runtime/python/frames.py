"""The records that Python shares with `call.ll`, which says what each field is for."""

from ctypes import Structure, c_char, c_int32, c_int64
from enum import IntEnum

DYNAMIC = -(1 << 63)
"""In place of a rank, a size or a stride that may be any."""
MOST_DIMENSIONS = 64
"""Of a Python buffer."""
FAIL = "lowerdeck.fail"
"""Ends the call. It takes the number of the failure, and two values for its message."""
ALLOCATORS = ("malloc", "calloc", "aligned_alloc", "realloc", "free")
"""Each has a stand-in, `lowerdeck.NAME`, that keeps the list of the call's blocks."""


class Fault(IntEnum):
    """The failures that `call.ll` finds itself. Those of a module's own checks are positive."""

    NOT_A_BUFFER = -1
    ELEMENT = -2
    RANK = -3
    SIZE = -4
    STRIDE = -5
    ALIGNMENT = -6
    READ_ONLY = -7
    FREED_ARGUMENT = -8
    BAD_FREE = -9
    NO_MEMORY = -10


def _words(names: str) -> list[tuple[str, type]]:
    return [(name, c_int64) for name in names.split()]


class Call(Structure):
    _fields_ = _words("entry array_count is_closed returns_blocks failure first second blocks jump")


class Buffer(Structure):
    _fields_ = [
        *_words("start owner length item_size"),
        ("is_read_only", c_int32),
        ("rank", c_int32),
        *_words("format shape strides suboffsets internal"),
    ]


class Array(Structure):
    _fields_ = [
        *_words("position item_size alignment is_written is_contiguous offset rank descriptor"),
        ("letters", c_char * 16),
        ("buffer", Buffer),
    ]


class Block(Structure):
    _fields_ = _words("next start size")
