"""What memory holds at each op, from the stores and loads before it.

Each block starts with what all its forward predecessors know of memory, less what its loop may
write. Where they know different values, the content is a join of those.
The walk is value numbering's, so an address is in its final form when it is looked up.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import cast

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    EFFECTS,
    GLOBAL,
    PURE,
    Effects,
    Load,
    Store,
    Transfer,
    width_of,
)
from ..dialects.interfaces.symbols import SymbolOffset
from ..ir import operands_of, ops_of, type_of
from .access_tags import NO_TAGS
from .addresses import Address
from .aliasing import Aliasing, Location, tags_let_feed
from .folding import Number, signed
from .loops import Loop, loops_of
from .program import Program
from .value_numbering import ValueNumbering

_MOST_ENTRIES = 64
"""How many locations are remembered. The oldest go first."""
_MOST_WRITERS = 256
"""A loop with more writes than this is taken to write everything."""


@dataclass(eq=False, slots=True)
class Content:
    """A value in memory, a run of one byte, or the result of a call that reads memory."""

    where: Location | Operation
    type: Attribute | None
    value: SSAValue | int | None
    """None for a join, until a pass gives `block` an argument for it."""
    block: Block | None = None
    sources: Mapping[Block, Content] = field(default_factory=dict)
    """What a join is in each of the block's predecessors."""


_Memory = dict[Hashable, Content]


class MemoryContents:
    """As with `numbering`, the findings are made one at a time, as `walk` goes."""

    def __init__(
        self, numbering: ValueNumbering, aliasing: Aliasing, *, only_inner_loops: bool = False
    ) -> None:
        self.constant_loads: dict[Operation, Number | SymbolOffset] = {}
        self.repeated_reads: dict[Operation, Content] = {}
        self.repeated_stores: set[Operation] = set()
        self._numbering = numbering
        self._aliasing = aliasing
        self._cfg = numbering.tree.cfg
        self._loops = loops_of(self._cfg)
        self._only_inner_loops = only_inner_loops
        self._memory: _Memory = {}
        self._has_runs = False
        self._final: dict[int, _Memory] = {}
        self._writers: dict[Block, list[Operation]] = {}

    def walk(self) -> Iterator[Operation]:
        """Gives an op each time that this or the numbering finds something of it."""
        numbering = self._numbering
        for block in numbering.blocks():
            node = self._cfg.number_by_id[id(block)]
            loop = self._loops.innermost[node]
            if self._only_inner_loops and (loop is None or loop.children):
                self._final[node] = {}
                yield from numbering.walk_block(block)
            else:
                self._final[node] = self._memory = self._on_entry(block, node)
                yield from numbering.walk_block(block, self._visit)

    def _visit(self, op: Operation, effects: Effects) -> Iterator[Operation]:
        access = None if effects.observable else ACCESS[type(op)]
        location = None if access is None else self._aliasing.location(op)
        if location is not None and location.size is None and location.partition is None:
            access = None
        if isinstance(access, Load) and location is not None:
            is_constant = self._aliasing.is_constant(location)
            if (is_constant or self._has_runs) and self._find_constant(op, location, is_constant):
                yield op
            # It is still there if its dialect has no such constant.
            if op.parent is not None and self._find_read(op, location.key, location):
                yield op
        elif isinstance(access, Store) and location is not None:
            if self._find_store(op, location, [*operands_of(op)][access.value]):
                yield op
        elif effects.writes:
            self._forget(op, location)
            if isinstance(access, Transfer) and location and (byte := access.byte(op)) is not None:
                self._has_runs = True
                self._record(("run", location.key), Content(location, None, byte))
        elif CALL[type(op)] and len(op.results) == 1 and op.next_op and not effects.allocates:
            if self._find_read(op, self._numbering.key(op), op):
                yield op

    def _find_constant(self, load: Operation, location: Location, is_constant: bool) -> bool:
        (result,) = load.results
        if is_constant:
            known = initial_value(self._aliasing.program, location.address, result.type)
        else:
            known = None if location.key in self._memory else self._in_run(location, result.type)
        if known is not None:
            self.constant_loads[load] = known
        return known is not None

    def _in_run(self, location: Location, type_: Attribute) -> int | None:
        for entry in self._memory.values():
            where, byte = entry.where, entry.value
            if type(byte) is int and isinstance(where, Location) and where.covers(location):
                if byte == 0 or (width := width_of(type_)) is None:
                    return None if byte else 0
                pattern = bytes([byte & 0xFF]) * (location.size or 0)
                return signed(int.from_bytes(pattern), width)
        return None

    def _find_read(self, op: Operation, key: Hashable, where: Location | Operation) -> bool:
        (result,) = op.results
        entry, type_ = self._memory.get(key), type_of(result)
        if entry is not None and _has_type(entry, type_) and _speaks_for(entry, where):
            self.repeated_reads[op] = entry
            return True
        self._record(key, Content(where, type_, result))
        return False

    def _find_store(self, op: Operation, location: Location, value: SSAValue) -> bool:
        entry = self._memory.get(key := location.key)
        if entry is not None and entry.value is value and _is_left_as_it_is(entry, location):
            self.repeated_stores.add(op)
            return True
        self._forget(op, location)
        self._record(key, Content(location, type_of(value), value))
        return False

    def _record(self, key: Hashable, entry: Content) -> None:
        self._memory[key] = entry
        if len(self._memory) > _MOST_ENTRIES:
            del self._memory[next(iter(self._memory))]

    def _forget(self, writer: Operation, written: Location | None) -> None:
        """Drop what `writer` may change. `written` is its location, if it is a plain access."""
        aliasing = self._aliasing
        for key, entry in list(self._memory.items()):
            if not isinstance(where := entry.where, Location):
                changed = written is None or aliasing.may_read(where, written)
            elif written is None:
                changed = aliasing.may_write(writer, where)
            elif (changed := aliasing.overlap(written, where)) and where.tags is not NO_TAGS:
                if not (changed := tags_let_feed(written, where)):
                    entry.where = where.only_as_tagged()
            if changed:
                del self._memory[key]

    def _on_entry(self, block: Block, node: int) -> _Memory:
        preds = self._cfg.preds[node]
        if len(preds) == 1 and preds[0] < node:
            return self._final[preds[0]].copy()
        before = [self._final[pred] for pred in preds if pred < node]
        if not before or not all(before):
            return {}
        is_header = len(before) < len(preds)
        memory = self._memory = self._shared(before, None if is_header else block)
        if is_header and memory and (loop := self._loops.loop_of(block)) is not None:
            if loop.irreducible or len(writers := self._writers_in(loop)) > _MOST_WRITERS:
                return {}
            for writer in writers:
                if not memory:
                    break
                is_plain = not self._numbering.effects(writer).observable
                self._forget(writer, self._aliasing.location(writer) if is_plain else None)
        return memory

    def _shared(self, before: list[_Memory], block: Block | None) -> _Memory:
        """What all of them know. If they are all that enter `block`, it may join their values."""
        memory: _Memory = {}
        first, *others = before
        for key, entry in first.items():
            sources = [entry]
            for other in others:
                if (source := other.get(key)) is None:
                    break
                sources.append(source)
            else:
                if sources.count(entry) == len(sources):
                    memory[key] = entry
                elif (joined := self._joined(sources, block)) is not None:
                    memory[key] = joined
        return memory

    def _joined(self, sources: list[Content], block: Block | None) -> Content | None:
        first = sources[0]
        if not _agree_on_tags(sources):
            return None
        if all(_same(first, each) for each in sources):
            return first
        if block is None or (type_ := first.type) is None:
            return None
        if not all(_has_type(each, type_) for each in sources):
            return None
        by_block = dict(zip(self._cfg.predecessors(block), sources, strict=True))
        return Content(first.where, type_, None, block, by_block)

    def _writers_in(self, loop: Loop) -> list[Operation]:
        """It stops soon after there are too many."""
        writers: list[Operation] = []
        for block in loop.blocks:
            if (known := self._writers.get(block)) is None:
                effects = self._numbering.effects
                ops = (op for op in ops_of(block) if EFFECTS[type(op)] is not PURE)
                known = self._writers[block] = [op for op in ops if effects(op).writes]
            writers += known
            if len(writers) > _MOST_WRITERS:
                break
        return writers


def _has_type(entry: Content, type_: Attribute) -> bool:
    return entry.type is type_ or entry.type == type_


def _speaks_for(entry: Content, where: Location | Operation) -> bool:
    known = entry.where
    return not isinstance(known, Location) or known.speaks_for(cast(Location, where))


def _is_left_as_it_is(entry: Content, stored: Location) -> bool:
    """A store also sets the type of memory, which one that the entry has outlived may have too."""
    where = cast(Location, entry.where)
    return not where.is_only_as_tagged and where.tags.types == stored.tags.types


def _agree_on_tags(sources: list[Content]) -> bool:
    """Whether the first can stand for all where paths meet. It takes on their limits."""
    first = sources[0]
    for each in sources:
        if isinstance(where := each.where, Location) and where.is_only_as_tagged:
            own = cast(Location, first.where)
            if own.tags != where.tags:
                return False
            first.where = own.only_as_tagged()
    return True


def _same(first: Content, second: Content) -> bool:
    return first is second or (first.value is second.value and first.value is not None)


def initial_value(
    program: Program, address: Address, type_: Attribute
) -> Number | SymbolOffset | None:
    """What a load finds in a global that nothing has written, if that is known."""
    symbol = program.symbol(address.base) if isinstance(address.base, str) else None
    if symbol is None or address.terms or (facts := GLOBAL[type(symbol)]) is None:
        return None
    return facts.initial_value(symbol, address.constant, type_)
