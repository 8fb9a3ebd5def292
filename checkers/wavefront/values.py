"""Values of up to 64 bits, any of which may be undefined.

A value is one integer: its bits, and 64 places above them a flag for each bit that is undefined.
So a defined value is just its number, and a shift or a mask moves the flags along with the bits.
Single bits matter, as LLVM leaves half of a register, or some lanes of a mask, undefined.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...diagnostics import Error

Column = Sequence[int]
"""A value for each of some lanes."""

FLAGS = 64
"""Where the flags start."""


class Fault(Error):
    """What the current instruction did wrong, as the rest of a sentence that starts with it."""


class UndefinedUse(Fault):
    """An undefined value was to leave the kernel, or to steer it."""


def lacking(what: str) -> Fault:
    return Fault(f"has {what}, which the interpreter lacks")


def ones(bits: int) -> int:
    return (1 << bits) - 1


def undefined(bits: int) -> int:
    return ones(bits) << FLAGS


def with_flags(bits: int) -> int:
    """The mask that keeps the low bits of a value."""
    return ones(bits) | undefined(bits)


WORD = ones(32)
UNDEFINED = undefined(32)


def is_defined(value: int) -> bool:
    return not value >> FLAGS


def all_defined(column: Column) -> bool:
    return not column or not max(column) >> FLAGS


def defined(value: int, fault: str) -> int:
    if value >> FLAGS:
        raise UndefinedUse(fault)
    return value


def sign_extended(value: int, bits: int, width: int) -> int:
    sign = value >> bits - 1 & with_flags(1)
    return value | sign * (ones(width) - ones(bits))
