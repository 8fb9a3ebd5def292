"""How the IR records what the calling convention promises about a register's upper bits."""

import re
from collections.abc import Iterable
from typing import NamedTuple

CLOSED = "rv.closed"
"""A function's unit attribute: it is final, and its only callers are direct calls in the module."""

EXTENDED_ARGUMENTS = "rv.extended"
"""An attribute of xDSL's `riscv_func.func`: the positions of its sign-extended word arguments."""

_FLAG = re.compile(r"([sz])ext([1-9][0-9]?)")


class Extension(NamedTuple):
    width: int
    signed: bool


def extension_flag(width: int, signed: bool) -> str:
    """The flag of a `mach.copy` whose source is extended from `width` bits: `sext32`, `zext8`."""
    return f"{'s' if signed else 'z'}ext{width}"


def extension_in(flags: Iterable[str]) -> Extension | None:
    for flag in flags:
        if (match := _FLAG.fullmatch(flag)) and int(match[2]) < 64:
            return Extension(int(match[2]), match[1] == "s")
    return None
