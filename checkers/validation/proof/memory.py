"""Loads and stores on symbolic memory, simplified by what is known of their addresses.

A state of memory is a chain of stores. A load looks past those that it cannot meet, so it is the
same node wherever among them it stands.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from ..nodes import MEMORY, POINTER, Kind, Node, Object, Storage, by_age
from ..program import Access, Pair

_WINDOW = 128
"""How many stores a load looks past."""
_MOST_PLACES = 96
_SPACE = 1 << POINTER


class Place(NamedTuple):
    """The bytes of an access."""

    base: Node | None
    """None if it differs from one turn of a loop to the next."""
    offset: int
    size: int
    """0 if it is not known."""
    owner: Object | None
    tag: Hashable
    is_same_turn: bool = True

    def contains(self, other: Place) -> bool:
        if self.base is not other.base:
            return False
        if not (self.size and other.size):
            return (self.offset, self.size) == (other.offset, other.size)
        return 0 <= other.offset - self.offset <= self.size - other.size


class Writes(NamedTuple):
    """Some states of memory are `start`, apart from these places."""

    start: Node
    places: frozenset[Place]


class Memory:
    def __init__(self, pair: Pair, uses_facts: bool) -> None:
        """If it `uses_facts`, it believes tags, orders stores, and looks past joins and loops."""
        self.graph = pair.graph
        self.uses_facts = uses_facts
        self._are_apart = pair.are_apart
        self._arguments = {each for each in pair.before.inputs.values() if each.kind is Kind.SYMBOL}
        self._constants = self.graph.symbol("constant memory", MEMORY)
        self._places: dict[Node, Place] = {}
        self._writes: dict[Node, Writes | None] = {}
        self._ordered: dict[tuple[Node, Node], Node] = {}

    def place(self, address: Node, width: int, tag: Hashable) -> Place:
        base, offset = self.graph.split(address)
        owner: Object | None = None
        if base.kind is Kind.ADDRESS:
            size = base.data.size
            owner = base.data if size is None or 0 <= offset <= size - width // 8 else None
        elif base.kind is Kind.SUM:
            parts = zip(base.operands, base.data[0], strict=True)
            found = [(each.data, factor) for each, factor in parts if each.kind is Kind.ADDRESS]
            owner = found[0][0] if len(found) == 1 and found[0][1] == 1 else None
        return Place(base, offset, width // 8, owner, tag if self.uses_facts else None)

    def _place_of(self, store: Node) -> Place:
        if (place := self._places.get(store)) is None:
            _, address, value = store.operands
            place = self._places[store] = self.place(address, value.width, store.data)
        return place

    def _cannot_meet(self, a: Place, b: Place) -> bool:
        if a.base is b.base and a.base is not None and a.size and b.size:
            return a.size <= (b.offset - a.offset) % _SPACE <= _SPACE - b.size
        if a.owner and b.owner:
            if a.owner is not b.owner:
                return True
        elif (owner := a.owner or b.owner) and owner.storage is Storage.LOCAL:
            if (b if a.owner else a).base in self._arguments:
                return True
        if a.tag is None or b.tag is None:
            return False
        return self._are_apart(a.tag, b.tag, a.is_same_turn and b.is_same_turn)

    def load(self, memory: Node, address: Node, width: int, access: Access) -> Node:
        graph, place = self.graph, self.place(address, width, access.tag)
        is_constant = place.owner is not None and place.owner.storage is Storage.CONSTANT
        if is_constant or (self.uses_facts and access.is_invariant):
            memory = self._constants
        met: list[Node] = []
        for _ in range(_WINDOW):
            if memory.kind is Kind.STORE:
                if not self._cannot_meet(stored := self._place_of(memory), place):
                    if not met and width and stored.contains(place):
                        low = 8 * (place.offset - stored.offset)
                        return graph.extract(memory.operands[2], low, width)
                    if not self.uses_facts:
                        break
                    met.append(memory)
                memory = memory.operands[0]
            elif (writes := self._writes_in(memory)) and self._avoids(place, writes):
                memory = writes.start
            else:
                break
        for store in reversed(met):
            memory = self._in_order(memory, store)
        return graph.make(Kind.LOAD, width, (memory, address)) if width else memory

    def _avoids(self, place: Place, writes: Writes) -> bool:
        return all(self._cannot_meet(place, each) for each in writes.places)

    def store(self, memory: Node, address: Node, value: Node, access: Access) -> Node:
        tag = access.tag if self.uses_facts else None
        store = self.graph.make(Kind.STORE, MEMORY, (memory, address, value), tag)
        return self._in_order(memory, store) if self.uses_facts else store

    def _onto(self, memory: Node, stores: Iterable[Node]) -> Node:
        for store in stores:
            memory = self.graph.make(Kind.STORE, MEMORY, (memory, *store.operands[1:]), store.data)
        return memory

    def _in_order(self, memory: Node, store: Node) -> Node:
        """Of the orders that mean the same, the least by address. What it overwrites goes."""
        if (known := self._ordered.get((memory, store))) is not None:
            return known
        place, below, passed = self._place_of(store), memory, list[Node]()
        while below.kind is Kind.STORE and len(passed) < _WINDOW:
            if self._cannot_meet(place, other := self._place_of(below)):
                passed.append(below)
            elif not (place.size and place.contains(other)):
                break
            below = below.operands[0]
        passed.reverse()
        age = store.operands[1].serial
        later = (n for n, each in enumerate(passed) if each.operands[1].serial > age)
        passed.insert(next(later, len(passed)), store)
        result = self._ordered[memory, store] = self._onto(below, passed)
        return result

    def _writes_in(self, memory: Node) -> Writes | None:
        """Of the loop, or the paths to the join, that end in this state."""
        if not self.uses_facts or memory.kind not in (Kind.JOIN, Kind.LOOP):
            return None
        if memory not in self._writes:
            if memory.kind is Kind.JOIN:
                self._writes[memory] = self.writes_before(memory.operands[1:])
            else:
                self._writes[memory] = Writes(memory.operands[0], memory.data[1])
        return self._writes[memory]

    def writes_before(self, states: Iterable[Node]) -> Writes | None:
        """Since the last state that all these come from, unless they are too many to list."""
        frontier, places = {*states}, set[Place]()
        for _ in range(4 * _MOST_PLACES):
            if len(frontier) == 1:
                return Writes(frontier.pop(), frozenset(places))
            frontier.remove(state := max(frontier, key=by_age))
            if state.kind is Kind.STORE:
                places.add(self._place_of(state))
            elif state.kind is Kind.LOOP:
                places.update(state.data[1])
            elif state.kind is not Kind.JOIN:
                return None
            frontier.update(state.operands[1:] if state.kind is Kind.JOIN else state.operands[:1])
            if len(places) > _MOST_PLACES:
                return None
        return None

    def without_frame(self, memory: Node, depth: int = 4) -> Node:
        """Less the last stores to what a return frees."""
        kept: list[Node] = []
        while memory.kind is Kind.STORE:
            if not is_in_frame(self._place_of(memory)):
                kept.append(memory)
            memory = memory.operands[0]
        if memory.kind is Kind.JOIN and depth:
            selector, *choices = memory.operands
            memory = self.graph.join(selector, [self.without_frame(m, depth - 1) for m in choices])
        return self._onto(memory, reversed(kept))


def is_in_frame(place: Place) -> bool:
    if place.owner is None or place.base is None:
        return False
    if place.owner.storage is Storage.STACK:
        return place.base.kind is Kind.ADDRESS and 0 < place.size <= -place.offset
    return place.owner.storage is Storage.LOCAL
