"""Forwarding stored and loaded values to later loads.

Each block starts with what all its forward predecessors know of memory, less what its loop may
write. Where they know different values, the block gets an argument, but only once a load asks.
The walk is value numbering's, so an address is in its final form when it is looked up.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ...analysis.aliasing import Aliasing, Location
from ...analysis.cfg import Edge
from ...analysis.folding import signed
from ...analysis.loops import Loop, LoopForest
from ...analysis.program import Program
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    Effects,
    Inexpressible,
    Load,
    Store,
    Transfer,
    width_of,
)
from ...ir import ops_of
from .edit.edges import edit_arguments
from .edit.ops import erase, replace
from .function_pass import plain_functions
from .globals import initial_value
from .gvn import ValueNumbering

_MOST_ENTRIES = 64
"""How many locations are remembered. The oldest go first."""
_MOST_WRITERS = 256
"""A loop with more writes than this is taken to write everything."""


@dataclass(frozen=True)
class LoadEliminationPass(ModulePass):
    """Replace a load with the value last stored or loaded there, on all paths to it.

    It also does all that `ssa-gvn` does, reads constant globals, reuses the results of calls that
    only read memory, and removes a store of the value that is already there.
    """

    name = "ssa-loads"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        aliasing = Aliasing(Program(op))
        for function in plain_functions(op):
            _LoadElimination(function.regions[0], aliasing).run()


@dataclass(eq=False, slots=True)
class _Entry:
    """A value in memory, a run of one byte, or the result of a call that reads memory."""

    where: Location | Operation
    type: Attribute | None
    value: SSAValue | int | None
    """None until a load needs the join of `sources`."""
    block: Block | None = None
    sources: Sequence[_Entry] = field(default=())
    """One for each of the block's predecessors."""


_Memory = dict[Hashable, _Entry]


class _LoadElimination(ValueNumbering):
    def __init__(self, region: Region, aliasing: Aliasing) -> None:
        super().__init__(region, aliasing.program)
        self._aliasing = aliasing
        self._loops = LoopForest(self.tree.cfg)
        self._memory: _Memory = {}
        self._final: dict[int, _Memory] = {}

    def visit_block(self, block: Block) -> None:
        node = self.tree.cfg.number[block]
        self._memory = self._on_entry(block, node)
        super().visit_block(block)
        self._final[node] = self._memory

    def visit_memory(self, op: Operation, effects: Effects) -> None:
        access = None if effects.observable else ACCESS[type(op)]
        location = None if access is None else self._aliasing.location(op)
        if location is not None and location.size is None and location.partition is None:
            access = None
        if isinstance(access, Load) and location is not None:
            self._load(op, location)
        elif isinstance(access, Store) and location is not None:
            self._store(op, location, op.operands[access.value])
        elif effects.writes:
            self._forget(op)
            if isinstance(access, Transfer) and location and (byte := access.byte(op)) is not None:
                self._record(("run", location.key), _Entry(location, None, byte))
        elif CALL[type(op)] and len(op.results) == 1 and op.next_op and not effects.allocates:
            self._reuse(op, self.key(op), op)

    def _load(self, op: Operation, location: Location) -> None:
        (result,) = op.results
        self.builder.anchor = op
        with suppress(Inexpressible):
            if self._aliasing.is_constant(location):
                program = self._aliasing.program
                known = initial_value(program, location.address, result.type, self.builder)
            else:
                known = (
                    None if location.key in self._memory else self._in_run(location, result.type)
                )
            if known is not None:
                replace(op, (known,))
                return
        self._reuse(op, location.key, location)

    def _in_run(self, location: Location, type_: Attribute) -> SSAValue | None:
        for entry in self._memory.values():
            where, byte = entry.where, entry.value
            if type(byte) is int and isinstance(where, Location) and where.covers(location):
                if byte == 0 or (width := width_of(type_)) is None:
                    return None if byte else self.builder.constant(0, type_)
                pattern = bytes([byte & 0xFF]) * (location.size or 0)
                return self.builder.constant(signed(int.from_bytes(pattern), width), type_)
        return None

    def _reuse(self, op: Operation, key: Hashable, where: Location | Operation) -> None:
        (result,) = op.results
        entry = self._memory.get(key)
        if entry is not None and entry.type == result.type:
            replace(op, (self._value(entry),))
        else:
            self._record(key, _Entry(where, result.type, result))

    def _store(self, op: Operation, location: Location, value: SSAValue) -> None:
        entry = self._memory.get(location.key)
        if entry is not None and entry.value is value:
            erase(op)
            return
        self._forget(op)
        self._record(location.key, _Entry(location, value.type, value))

    def _record(self, key: Hashable, entry: _Entry) -> None:
        self._memory[key] = entry
        if len(self._memory) > _MOST_ENTRIES:
            del self._memory[next(iter(self._memory))]

    def _forget(self, writer: Operation) -> None:
        """Drop what `writer` may change."""
        aliasing = self._aliasing
        if not self._memory:
            return
        written = None if self.effects(writer).observable else aliasing.location(writer)
        for key, entry in list(self._memory.items()):
            if not isinstance(where := entry.where, Location):
                changed = written is None or aliasing.may_read(where, written)
            elif written is None:
                changed = aliasing.may_write(writer, where)
            else:
                changed = aliasing.may_alias(written, where)
            if changed:
                del self._memory[key]

    def _on_entry(self, block: Block, node: int) -> _Memory:
        preds = self.tree.cfg.preds[node]
        before = [self._final[pred] for pred in preds if pred < node]
        if not before:
            return {}
        memory = self._memory = dict(before[0])
        loop = self._loops.loop_of(block) if len(before) < len(preds) else None
        for key, entry in list(memory.items()) if len(before) > 1 else ():
            sources = [other[key] for other in before if key in other]
            if len(sources) == len(before) and all(_same(entry, each) for each in sources):
                continue
            joins = len(sources) == len(preds) and entry.type is not None
            if joins and all(each.type == entry.type for each in sources):
                memory[key] = _Entry(entry.where, entry.type, None, block, sources)
            else:
                del memory[key]
        if loop is not None and memory:
            if loop.irreducible or len(writers := self._writers_in(loop)) > _MOST_WRITERS:
                return {}
            for writer in writers:
                self._forget(writer)
        return memory

    def _writers_in(self, loop: Loop) -> list[Operation]:
        ops = (op for block in loop.blocks for op in ops_of(block))
        return list(islice((op for op in ops if self.effects(op).writes), _MOST_WRITERS + 1))

    def _value(self, wanted: _Entry) -> SSAValue:
        if isinstance(wanted.value, SSAValue):
            return wanted.value
        cfg = self.tree.cfg
        joins: dict[Block, list[_Entry]] = {}
        pending = [wanted]
        while pending:
            entry = pending.pop()
            if entry.value is None:
                assert entry.block is not None and entry.type is not None
                entry.value = entry.block.insert_arg(entry.type, len(entry.block.args))
                joins.setdefault(entry.block, []).append(entry)
                pending += entry.sources

        def passed(edge: Edge, values: list[SSAValue]) -> list[SSAValue]:
            position = cfg.preds[cfg.number[edge.target]].index(cfg.number[edge.source])
            return values + [self._value(each.sources[position]) for each in joins[edge.target]]

        edit_arguments(joins, passed)
        return self._value(wanted)


def _same(first: _Entry, second: _Entry) -> bool:
    return first is second or (first.value is second.value and first.value is not None)
