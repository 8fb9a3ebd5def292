"""Whether `!tbaa`, or `!alias.scope` with `!noalias`, keeps two accesses apart.

See https://llvm.org/docs/LangRef.html#tbaa-metadata and the section after it.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from ...dialects.mach import MemoryOperand
from .embedded_ir import FunctionIR

_MOST_DEPTH = 256


class _Tag(NamedTuple):
    """An access of the scalar type `access`, at `offset` in an object of the type `base`."""

    base: str
    access: str
    offset: int


def _number(part: str) -> int | None:
    digits = part.rpartition(" ")[2]
    return int(digits) if part.startswith("i") and digits.isdecimal() and len(digits) < 20 else None


class AliasMetadata:
    def __init__(self, ir: FunctionIR) -> None:
        self._node = cache(ir.node)
        self._types_differ = cache(self._compare_types)

    def separates(self, first: MemoryOperand, second: MemoryOperand) -> bool:
        return (
            self._excludes(first.noalias, second.alias_scope)
            or self._excludes(second.noalias, first.alias_scope)
            or self._types_differ(first.tbaa, second.tbaa)
        )

    def _excludes(self, noalias: str | None, scopes: str | None) -> bool:
        """Whether, in some domain, all of `scopes` are among `noalias`."""
        by_domain: dict[str, set[str]] = defaultdict(set)
        for scope in self._node(scopes):
            if len(parts := self._node(scope)) > 1:
                by_domain[parts[1]].add(scope)
        return any(each.issubset(self._node(noalias)) for each in by_domain.values())

    def _tag(self, name: str | None) -> _Tag | None:
        parts = self._node(name)
        if len(parts) < 3 or (offset := _number(parts[2])) is None:
            return None
        # In the format with sizes, which is not understood here, a type starts with its parent.
        has_name = all("".join(self._node(each)[:1]).startswith('!"') for each in parts[:2])
        return _Tag(parts[0], parts[1], offset) if has_name else None

    def _path(self, type_: str, offset: int) -> dict[str, int] | None:
        """The types that hold an offset, from a struct through its member to the root.

        Each has the offset within it. A scalar's parent is written as its one member.
        """
        path: dict[str, int] = {}
        while type_ not in path and len(path) < _MOST_DEPTH and (parts := self._node(type_)):
            path[type_] = offset
            if len(parts) == 1:
                return path
            starts = [_number(each) for each in parts[2::2]] or [0]
            members = zip(parts[1::2], starts, strict=False)
            before = [(n, start) for n, start in members if start is not None and start <= offset]
            if not before:
                break
            type_, start = before[-1]
            offset -= start
        return None

    def _compare_types(self, first_name: str | None, second_name: str | None) -> bool:
        first, second = self._tag(first_name), self._tag(second_name)
        if first is None or second is None:
            return False
        ours, theirs = self._path(first.access, 0) or {}, self._path(second.access, 0) or {}
        if (common := next((each for each in ours if each in theirs), None)) is None:
            return False  # They belong to different languages.
        for outer, inner in ((first, second), (second, first)):
            path = self._path(outer.base, outer.offset)
            if path is None or outer.base == outer.access == common:
                return False
            if inner.base in path:
                is_whole = inner.base in (outer.access, inner.access)
                return not is_whole and path[inner.base] != inner.offset
        return True
