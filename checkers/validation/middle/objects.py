"""The globals and the stack slots of two versions of a function, as objects that they share."""

from __future__ import annotations

from collections.abc import Hashable
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialects.interfaces import GLOBAL, size_of
from ....dialects.interfaces.values import number_in
from ..graph import Graph
from ..nodes import Kind, Node, Object, Storage
from ..program import Unmodelled
from ..runs.world import REGION
from .symbols import Symbols

_MOST_RUN = REGION // 8
"""Runs touch only so many bytes at the start of an object."""


class Purpose(Enum):
    PROOF = auto()
    RUNS = auto()
    """With any arguments, any contents of globals, and callees that may do anything."""
    FIRST_CALL = auto()
    """Runs of the first call into the module, whose own functions and globals are as written."""


class _Look(NamedTuple):
    """Two slots can be one object if they have the same."""

    name: str
    size: int
    alignment: int


def stated_alignment(op: Operation) -> int | None:
    return int(number_in(op.get_attr_or_prop("alignment")) or 0) or None


class Objects:
    def __init__(self, graph: Graph, purpose: Purpose, first: Symbols) -> None:
        self.graph = graph
        self.purpose = purpose
        self.first = first
        self._globals: dict[Hashable, Object] = {}
        self._slots: dict[Hashable, Object] = {}
        self._unclaimed: dict[_Look, list[Object]] = {}
        """Of the calls that the first version has inlined."""
        self.restricted: set[int] = set()
        """The positions of the function's parameters that are as C's `restrict`."""
        self.is_guessed = False
        """Whether a slot of each version has been taken for one because they look alike."""

    def _size(self, size: int | None) -> int | None:
        return size if size is None or self.purpose is Purpose.PROOF else min(size, _MOST_RUN)

    def is_whole(self, target: Object) -> bool:
        """Whether its size is the true one."""
        return self.purpose is Purpose.PROOF or target.size != _MOST_RUN

    def constant_contents(self, address: Node) -> bytes | None:
        if address.kind is not Kind.ADDRESS or address.data.storage is not Storage.CONSTANT:
            return None
        return address.data.contents()

    def symbol(self, symbols: Symbols, name: str) -> Node:
        op = symbols.ops.get(name)
        facts = GLOBAL[type(op)]
        if op is None or facts is None:
            return self._shared(name, Object(f"@{name}", Storage.GLOBAL))
        image = symbols.image(name)
        size = size_of(facts.value_type(op)) if facts.is_final(op) else None
        first = self.first if name in self.first.ops else symbols
        storage = Storage.CONSTANT if first.is_constant(name) else Storage.GLOBAL
        key: Hashable = name, size
        if storage is Storage.CONSTANT:  # Equal ones that are internal may be merged.
            key = None if image and symbols.is_internal(name) else name, image
        elif self.purpose is Purpose.FIRST_CALL and first.is_private_state(name):
            storage, key = Storage.LOCAL, (name, image)
            if first.ops[name].properties.get("global_type") != facts.value_type(op):
                if size != self._size(size):
                    raise Unmodelled(f"@{name} is large, and has a new layout")
                key = name, op

        @cache
        def contents() -> bytes | None:
            found = image and image.read(0, min(image.size, _MOST_RUN))
            return found if isinstance(found, bytes) else None

        known = None if storage is Storage.GLOBAL else contents
        made = Object(f"@{name}", storage, self._size(size), stated_alignment(op) or 1, known)
        return self._shared(key, made)

    def _shared(self, key: Hashable, made: Object) -> Node:
        return self.graph.address(self._globals.setdefault(key, made))

    def slot(
        self, key: Hashable, name: str, size: int, alignment: int, *, is_first: bool, is_own: bool
    ) -> Object:
        """One that `is_own` belongs to the function itself, and not to a call that is inlined."""
        look = _Look(name, size, alignment)
        if (found := self._slots.get((key, size, alignment))) is not None:
            return found
        if not is_first and (alike := self._unclaimed.get(look)):
            self.is_guessed = True
            return alike.pop(0)
        made = Object(name, Storage.LOCAL, self._size(size), alignment)
        if is_first and not is_own:
            self._unclaimed.setdefault(look, []).append(made)
        else:
            self._slots[key, size, alignment] = made
        return made
