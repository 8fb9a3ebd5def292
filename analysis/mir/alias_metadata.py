"""Whether `!tbaa`, or `!alias.scope` with `!noalias`, keeps two accesses apart.

See https://llvm.org/docs/LangRef.html#tbaa-metadata and the section after it.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from ...dialects.llvm_syntax.tbaa import enclosing_types, tag_named
from ...dialects.mach import MemoryOperand
from .embedded_ir import FunctionIR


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

    def _compare_types(self, first_name: str | None, second_name: str | None) -> bool:
        first, second = (tag_named(each or "", self._node) for each in (first_name, second_name))
        if first is None or second is None:
            return False
        ours, theirs = (enclosing_types(t.access, 0, self._node) or {} for t in (first, second))
        if (common := next((each for each in ours if each in theirs), None)) is None:
            return False  # They belong to different languages.
        for outer, inner in ((first, second), (second, first)):
            path = enclosing_types(outer.base, outer.offset, self._node)
            if path is None or outer.base == outer.access == common:
                return False
            if inner.base in path:
                is_whole = inner.base in (outer.access, inner.access)
                return not is_whole and path[inner.base] != inner.offset
        return True
