"""Analyses that are kept from one pass to the next, until an edit outdates them.

Anything is kept only inside `keeping_analyses`, where each edit is known to reach `note_edits`.
Outside it, each question is answered afresh, and nothing holds on to the IR. A kept analysis equals
a fresh one, so those who get it must not change it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import IntEnum
from typing import Any, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region

from ..diagnostics.ir import error_at
from ..ir import edge_snapshot, has_inner_regions, ops_under, snapshot
from .cfg import CFG

T = TypeVar("T")
_MISSING: Any = object()


class Checking(IntEnum):
    NOTHING = 0
    EDITS = 1
    """After each pass, that no function with a kept analysis has changed unnoticed."""
    EVERYTHING = 2
    """Also that each kept analysis equals a fresh one, and that skipped work would do nothing."""


class _Record:
    """What is kept of one function, global or module."""

    __slots__ = ("graph", "is_flat", "op", "results", "snapshot")

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.results: dict[Hashable, Any] = {}
        """These go with any edit in `op`."""
        self.snapshot: list[object] | None = None
        """Of `op` when the first of the results was kept, if edits are checked."""
        self.graph: tuple[list[object], CFG] | None = None
        """A CFG, after the edges that it was made from."""
        self.is_flat = False


class _Keeper:
    def __init__(self, checking: Checking) -> None:
        self.checking = checking
        self.records: dict[int, _Record] = {}
        """By the `id` of the op, since hashing one runs Python code."""
        self.notes_on_ops: dict[Hashable, dict[int, Any]] = {}
        self.shared: dict[object, Any] = {}
        self.edited: Region | None = None
        """No op around this region has results, so further edits in it outdate nothing."""

    def record(self, op: Operation) -> _Record:
        if (record := self.records.get(id(op))) is None:
            record = self.records[id(op)] = _Record(op)
        return record

    def keep(self, op: Operation, key: Hashable, result: object) -> None:
        record, self.edited = self.record(op), None
        if self.checking and not record.results:
            record.snapshot = snapshot(op)
        record.results[key] = result

    def outdate(self, op: Operation | None) -> None:
        """What is kept of `op` and of the ops around it."""
        while op is not None:
            if (record := self.records.get(id(op))) is not None:
                record.results.clear()
            block = op.parent
            op = None if block is None or block.parent is None else block.parent.parent

    def drop_all(self) -> None:
        self.records.clear()
        for notes in self.notes_on_ops.values():
            notes.clear()


_current = ContextVar[_Keeper | None]("kept analyses", default=None)


@contextmanager
def keeping_analyses(checking: Checking = Checking.NOTHING) -> Iterator[None]:
    """For a run of our own passes. Inside another such block it shares what that one keeps."""
    outer = _current.get()
    token = _current.set(outer if outer and outer.checking >= checking else _Keeper(checking))
    try:
        yield
    finally:
        if outer is not None and outer is not _current.get():
            outer.drop_all()
        _current.reset(token)


@contextmanager
def keeping_nothing() -> Iterator[None]:
    """For code that may edit without a word. Afterwards everything counts as changed."""
    drop_all()
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)


def drop_all() -> None:
    if (keeper := _current.get()) is not None:
        keeper.drop_all()


def kept(make: Callable[[Operation], T], op: Operation) -> T:
    """`make(op)`, which must depend on nothing outside `op`. It is kept until `op` changes."""
    if (keeper := _current.get()) is None:
        return make(op)
    record = keeper.records.get(id(op))
    if record is None or (result := record.results.get(make, _MISSING)) is _MISSING:
        keeper.keep(op, make, result := make(op))
    elif keeper.checking is Checking.EVERYTHING and result != make(op):
        raise error_at(op, f"the kept result of {make.__name__} differs from a fresh one")
    return result


def hand_on(make: Callable[[Operation], T], op: Operation, result: T) -> None:
    """Keep what `make(op)` would now give, for a pass that can tell more cheaply."""
    if (keeper := _current.get()) is not None:
        keeper.keep(op, make, result)


def shared(make: Callable[[], T]) -> T:
    """One `make()` for all passes of a run: a cache of what never changes, such as attributes."""
    if (keeper := _current.get()) is None:
        return make()
    if make not in keeper.shared:
        keeper.shared[make] = make()
    return keeper.shared[make]


def cfg_of(region: Region) -> CFG:
    """The same object for as long as the edges are the same, whoever has edited them."""
    if (keeper := _current.get()) is None or region.parent is None:
        return CFG(region)
    record, edges = keeper.record(region.parent), edge_snapshot(region)
    if record.graph is not None:
        old_edges, cfg = record.graph
        if old_edges == edges:
            if keeper.checking is Checking.EVERYTHING and not cfg.is_like(CFG(region)):
                raise error_at(region.parent, "the kept CFG differs from a fresh one")
            return cfg
    record.graph = edges, (cfg := CFG(region))
    return cfg


def is_flat(function: Operation) -> bool:
    """No op in it has a region. Once that is so, it outlasts the edits of ops without one."""
    if (keeper := _current.get()) is None:
        return _is_flat(function)
    record = keeper.record(function)
    record.is_flat = record.is_flat or kept(_is_flat, function)
    if keeper.checking is Checking.EVERYTHING and record.is_flat != _is_flat(function):
        raise error_at(function, "this function has gained a region unnoticed")
    return record.is_flat


def _is_flat(function: Operation) -> bool:
    return not any(map(has_inner_regions, function.regions))


def run_unless_idle(
    step: Hashable, function: Operation, run: Callable[[Operation], object], given: object = None
) -> None:
    """`run(function)`, unless `step` has changed nothing of the function as it is now.

    `given` is whatever else the step depends on: it also runs if that is not equal to last time's.
    """
    if (keeper := _current.get()) is None:
        run(function)
        return
    results = keeper.record(function).results
    if results.get(step, _MISSING) != given:
        keeper.keep(function, step, given)  # The first edit takes it away again.
        run(function)
    elif keeper.checking is Checking.EVERYTHING:
        run(function)
        if step not in results:
            name = getattr(step, "name", step)
            raise error_at(function, f"{name} would have been skipped, yet changed this function")


def notes_on_ops(key: Hashable) -> dict[int, Any] | None:
    """A table by the `id` of ops, from which each edit removes its op. None if nothing is kept."""
    keeper = _current.get()
    return None if keeper is None else keeper.notes_on_ops.setdefault(key, {})


def checks_edits() -> bool:
    keeper = _current.get()
    return keeper is not None and keeper.checking >= Checking.EDITS


def checks_everything() -> bool:
    keeper = _current.get()
    return keeper is not None and keeper.checking is Checking.EVERYTHING


def note_edits(ops: Iterable[Operation]) -> None:
    """These ops have been inserted, changed or moved, or are about to be erased."""
    if (keeper := _current.get()) is None:
        return
    for op in ops:
        key = id(op)
        for notes in keeper.notes_on_ops.values():
            if key in notes:
                del notes[key]
        if (block := op.parent) is None or block.parent is not keeper.edited or op.regions:
            keeper.outdate(op)
            keeper.edited = None if block is None else block.parent
            if op.regions and (around := keeper.records.get(id(op.parent_op()))) is not None:
                around.is_flat = False


def note_change(op: Operation) -> None:
    """Anything in `op` may have changed."""
    if (keeper := _current.get()) is not None:
        if type(op) is ModuleOp:
            keeper.drop_all()
        else:
            keeper.outdate(op)


def forget(op: Operation) -> None:
    """Let go of an op that is being erased. Others may get the `id`s of the ops in it."""
    if (keeper := _current.get()) is None:
        return
    keeper.records.pop(id(op), None)
    for notes in filter(None, keeper.notes_on_ops.values()) if op.regions else ():
        for inner in ops_under(op):
            notes.pop(id(inner), None)


def check_edits(doer: str) -> None:
    """If edits are checked, make sure that each of them was noted."""
    if (keeper := _current.get()) is None or not keeper.checking:
        return
    for record in keeper.records.values():
        if record.results and record.snapshot != snapshot(record.op):
            raise error_at(record.op, f"{doer} changed this op without telling the rewriter")
