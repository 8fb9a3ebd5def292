"""The metadata of type-based aliasing: https://llvm.org/docs/LangRef.html#tbaa-metadata."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

_MOST_DEPTH = 256

Members = Callable[[str], Sequence[str]]
"""Gives the members of the node with a name, and none if there is no such node."""


class Tag(NamedTuple):
    """An access of the scalar type `access`, at `offset` in an object of the type `base`."""

    base: str
    access: str
    offset: int


def tag_named(name: str, members: Members) -> Tag | None:
    parts = members(name)
    if len(parts) < 3 or (offset := _number(parts[2])) is None:
        return None
    # In the format with sizes, which is not understood here, a type starts with its parent.
    has_name = all("".join(members(each)[:1]).startswith('!"') for each in parts[:2])
    return Tag(parts[0], parts[1], offset) if has_name else None


def enclosing_types(type_: str, offset: int, members: Members) -> dict[str, int] | None:
    """The types that hold an offset, from a struct through its member to the root.

    Each has the offset within it. A scalar's parent is written as its one member.
    """
    path: dict[str, int] = {}
    while type_ not in path and len(path) < _MOST_DEPTH and (parts := members(type_)):
        path[type_] = offset
        if len(parts) == 1:
            return path
        starts = [_number(each) for each in parts[2::2]] or [0]
        fields = zip(parts[1::2], starts, strict=False)
        before = [(n, start) for n, start in fields if start is not None and start <= offset]
        if not before:
            break
        type_, start = before[-1]
        offset -= start
    return None


def _number(part: str) -> int | None:
    digits = part.rpartition(" ")[2]
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None
