"""Symbolic memory along one path, in which addresses with different bases are taken to differ.

Where the numbers of the moment make two meet, they are required to go on meeting.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ....dialects.interfaces import Operator as Op
from ..nodes import Kind, Node, Storage
from ..program import Access
from .memory import Unsure, extent_of
from .model import Model
from .world import HEAP, REGION

_MOST_NEIGHBOURS = 12

Cell = tuple[Node, int]
"""A base and an offset."""


class Byte(NamedTuple):
    value: Node
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]


class Heap:
    """What both versions find in memory: on entry, and after each event that writes it."""

    def __init__(self, model: Model, sharing: float) -> None:
        """`sharing` is how often a new pointer is made to meet an earlier one."""
        self.model = model
        self.graph = model.graph
        self._sharing = sharing
        self.found: dict[tuple[int, Cell], Byte] = {}
        self._cells: set[Cell] = set()
        self._aliases: dict[Node, Cell] = {}
        self._neighbours: dict[int, dict[Node, None]] = defaultdict(dict)
        """The bases that lead into each region."""
        self._valid: set[tuple[Node, int]] = set()
        self._accessed: list[Node] = []

    def locate(self, address: Node, size: int, access: Access, is_first: bool) -> Cell:
        """Only the first version's accesses are made valid, and only its own may meet by chance."""
        graph, model = self.graph, self.model
        base, offset = graph.split(address)
        if base not in self._aliases and (base, offset) not in self._cells:
            if is_first:
                self._make_valid(address, size, access.alignment)
            if (number := model.value(address)) is None:
                raise Unsure("an access depends on a value that runs do not compute")
            if (cell := self._cell_at(number, base, size)) is not None:
                meets = graph.equal(address, graph.offset(*cell))
                if is_first or not model.require(graph.negate(meets), may_solve=False):
                    model.require(meets)
                    self._aliases[base] = cell[0], cell[1] - offset
            else:
                self._neighbours[number // REGION][base] = None
        if base in self._aliases:
            base, distance = self._aliases[base]
            offset += distance
        self._cells.update((base, offset + n) for n in range(size))
        return base, offset

    def _cell_at(self, number: int, own: Node, size: int) -> Cell | None:
        neighbours = self._neighbours[number // REGION]
        for base in [] if own in neighbours else [*neighbours][-_MOST_NEIGHBOURS:]:
            offset = number - (self.model.value(base) or 0)
            if any((base, offset + n) in self._cells for n in range(size)):
                return base, offset
        return None

    def _make_valid(self, address: Node, size: int, alignment: int) -> None:
        graph, model = self.graph, self.model
        base, _ = graph.split(address)
        target = model.layout.object_near(model.value(address) or 0)
        named = [each for each in (base, *base.operands) if each.kind is Kind.ADDRESS]
        if named or target:
            target = named[0].data if named else target
            assert target is not None
            start, extent = model.layout.address(target), extent_of(target)
            allowed = range(start + extent.start, start + extent.stop - size + 1)
        elif (base, alignment) in self._valid:
            return
        else:
            allowed = range(HEAP.start + REGION, HEAP.stop - REGION)
            if self._accessed and base.kind is Kind.SYMBOL and "event" not in str(base.data):
                if model.random.random() < self._sharing:
                    other = model.random.choice(self._accessed[-6:])
                    model.require(graph.equal(address, other), may_solve=False)
            self._accessed.append(address)
        self._valid.add((base, alignment))
        distance = graph.offset(address, -allowed.start)
        conditions = [graph.apply(Op.ULT, distance, graph.constant(len(allowed)))]
        if bits := alignment.bit_length() - 1:
            conditions.append(graph.equal(graph.extract(address, 0, bits), graph.constant(0, bits)))
        if not all(each is graph.true or model.require(each) for each in conditions):
            raise Unsure("no input makes an access valid")

    def contents(self, cell: Cell, size: int, epoch: int) -> list[Byte]:
        base, offset = cell
        keys = [(epoch, (base, offset + n)) for n in range(size)]
        if missing := [n for n, key in enumerate(keys) if key not in self.found]:
            value = self._constant(cell, size) or self.graph.symbol(len(self.found), 8 * size)
            self.found.update((keys[n], Byte(value, n)) for n in missing)
        return [self.found[key] for key in keys]

    def _constant(self, cell: Cell, size: int) -> Node | None:
        """An entry of a table. Which one it is stays open if the table is short."""
        graph, model, address = self.graph, self.model, self.graph.offset(*cell)
        number = model.value(address) or 0
        target = model.layout.object_near(number)
        if target is None or (target.storage is not Storage.CONSTANT and not target.contents):
            return None
        contents, start = target.contents and target.contents(), model.layout.address(target)
        if not contents:
            return graph.undefined(8 * size)

        def entry(offset: int) -> Node:
            return graph.constant(int.from_bytes(contents[offset:][:size], "little"), 8 * size)

        if not 0 <= number - start < len(contents):
            return graph.undefined(8 * size)
        value = entry(number - start)
        if len(contents) > 96 * size or not model.inputs_of(address):
            model.require(graph.equal(address, graph.constant(number)))
            return value
        for offset in range((number - start) % size, len(contents), size):
            is_there = graph.equal(address, graph.constant(start + offset))
            value = graph.select(is_there, entry(offset), value)
        return value

    def numbers(self) -> dict[int, dict[int, int]]:
        """For a `World`."""
        memory: dict[int, dict[int, int]] = defaultdict(dict)
        for (epoch, (base, offset)), (value, index) in self.found.items():
            if value.kind is Kind.SYMBOL and (start := self.model.value(base)) is not None:
                byte = (self.model.value(value) or 0) >> 8 * index & 255
                memory[epoch].setdefault((start + offset) % 2**64, byte)
        return memory


class PathMemory:
    """What one version has stored."""

    def __init__(self, heap: Heap, is_first: bool) -> None:
        self._heap = heap
        self._graph = heap.graph
        self._is_first = is_first
        self.stored: dict[Cell, Byte] = {}
        self._epoch = 0
        self._exposed: set[object] = set()

    def _is_private(self, base: Node) -> bool:
        target = self._heap.model.layout.object_near(self._heap.model.value(base) or 0)
        return (
            target is not None
            and target.storage is not Storage.GLOBAL
            and target not in self._exposed
        )

    def bytes_at(self, cell: Cell, size: int) -> list[Byte]:
        base, offset = cell
        found = [self.stored.get((base, offset + n)) for n in range(size)]
        if None not in found:
            return found  # pyright: ignore[reportReturnType]
        epoch = 0 if not self._epoch or self._is_private(base) else self._epoch
        below = self._heap.contents(cell, size, epoch)
        return [own or other for own, other in zip(found, below, strict=True)]

    def load(self, address: Node, size: int, access: Access) -> Node:
        found = self.bytes_at(self._heap.locate(address, size, access, self._is_first), size)
        value, start = found[0]
        if all(byte == (value, start + n) for n, byte in enumerate(found)):
            return self._graph.extract(value, 8 * start, 8 * size)
        return self._graph.concat(self._graph.extract(each, 8 * n, 8) for each, n in found)

    def store(self, address: Node, value: Node, access: Access) -> None:
        size = value.width // 8
        base, offset = self._heap.locate(address, size, access, self._is_first)
        self.stored.update(((base, offset + n), Byte(value, n)) for n in range(size))

    def let_callee_write(self, event: int, arguments: list[Node]) -> None:
        model = self._heap.model
        for each in arguments:
            target = model.layout.object_near(model.value(each) or 0)
            if target is not None and target.storage is Storage.LOCAL and target.size is not None:
                self._exposed.add(target)
        private = {base for base in {cell[0] for cell in self.stored} if self._is_private(base)}
        self.stored = {cell: byte for cell, byte in self.stored.items() if cell[0] in private}
        self._epoch = event
