"""A faster stand-in for xDSL's `PatternRewriteWalker`.

It tries only the patterns that suit an op, visits ops in the order that the pass chooses, and comes
back only to what changed. A pattern may run the driver itself.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import RewritePattern

from ..analysis.kept import note_change, notes_on_ops
from ..diagnostics.ir import error_at
from ..dialects.interfaces import Inexpressible
from .changed_ops import ChangedOps
from .monitor import current_monitor, current_observer
from .patterns import Pattern, PatternSet
from .rewriter import OUTSIDE_PATTERNS, Rewriter, current_rewriter, made_current

Patterns: TypeAlias = PatternSet | Iterable[RewritePattern]


def apply_once(patterns: Patterns, ops: Iterable[Operation]) -> bool:
    """Try the patterns on each op in turn, until one changes it. Says whether any did.

    `ops` is read as the work goes on, so a generator can keep an analysis in step with the walk.
    An op that has been erased by its turn is passed over.
    """
    if ops == []:  # Most lists of candidates are, and this spares them a rewriter.
        return False
    return _drive(patterns, lambda _: ops)


def apply_to_fixpoint(
    patterns: Patterns, ops: Iterable[Operation], *, skip_unchanged: bool = False
) -> bool:
    """As `apply_once`, but each op that a rewrite makes or changes is visited straight after it.

    Patterns that never settle, as when one undoes another, are an `Error`. `skip_unchanged` is for
    a lasting `PatternSet` that looks no further than `ChangedOps` allows.
    """
    ops = list(ops)

    def walk(rewriter: Rewriter) -> Iterable[Operation]:
        if not skip_unchanged or (idle := notes_on_ops(patterns)) is None:
            return _with_revisits(ops, ops, iter, rewriter)
        changed = ChangedOps(idle, rewriter)
        return _with_revisits(ops, changed.first_visits(ops), changed.among, rewriter)

    return _drive(patterns, walk, _Watchdog(len(ops)))


class _Watchdog:
    """Stops optional patterns that go on for longer than even quadratic work would."""

    def __init__(self, op_count: int) -> None:
        self._rewrites_left = 20_000 + op_count**2
        self._latest = deque[Pattern](maxlen=100)

    def note(self, pattern: Pattern, op: Operation) -> None:
        if pattern.is_required:
            return
        self._latest.append(pattern)
        self._rewrites_left -= 1
        if not self._rewrites_left:
            names = ", ".join(sorted({f"'{each.name}'" for each in self._latest}))
            raise error_at(op, f"rewriting does not come to an end; still firing: {names}")


def _drive(
    patterns: Patterns,
    walk: Callable[[Rewriter], Iterable[Operation]],
    watchdog: _Watchdog | None = None,
) -> bool:
    index = patterns if isinstance(patterns, PatternSet) else PatternSet(patterns)
    candidates, unwanted = index.candidates, index.unwanted
    monitor, outer, changed = current_monitor(), current_rewriter(), False
    with made_current(Rewriter(outer)) as rewriter:
        if (observer := current_observer()) is not None:
            rewriter.operation_replacement_handler.append(
                lambda old, new: observer.succeeded(dict(zip(old.results, new, strict=False)))
            )
        for op in walk(rewriter):
            if type(op) in unwanted:
                continue
            is_erased = (block := op.parent) is None and not _has_code(op)
            if is_erased or not (suitable := candidates(op)):
                continue
            rewriter.start(op)
            if observer is not None:
                observer.visit(op)
            for pattern in suitable:
                if monitor is not None and not monitor.allows(pattern):
                    continue
                try:
                    pattern.rewrite(op, rewriter)
                except Inexpressible as obstacle:
                    rewriter.take_back(obstacle)
                if rewriter.has_done_action:
                    changed = True
                    _note_firing(pattern, op, block)
                    if monitor is not None:
                        monitor.record(pattern)
                    if watchdog is not None:
                        watchdog.note(pattern, op)
                    break
    if outer is not OUTSIDE_PATTERNS:
        outer.has_done_action |= changed
    return changed


def _note_firing(pattern: Pattern, op: Operation, block: Block | None) -> None:
    """In case the pattern has edited with xDSL's own methods. `block` is where the op stood."""
    if op.regions or block is None:
        if pattern.edits_whole_module or type(op) is not ModuleOp:
            note_change(op)
    elif block.parent is not None and block.parent.parent is not None:
        note_change(block.parent.parent)


def _has_code(op: Operation) -> bool:
    """A module, or a function that stands alone, has no parent either. Erasing disowns regions."""
    return any(region.parent is op for region in op.regions)


def _with_revisits(
    ops: list[Operation],
    first_visits: Iterable[Operation],
    sift: Callable[[Iterable[Operation]], Iterable[Operation]],
    rewriter: Rewriter,
) -> Iterator[Operation]:
    """`first_visits` are some of `ops`, in order. After each op come the new ops, in the order they
    were made, and then the changed ones, unless their turn is still to come or `sift` drops them.
    """
    inserted: list[Operation] = []
    modified: list[Operation] = []
    rewriter.operation_insertion_handler.append(inserted.append)
    rewriter.operation_modification_handler.append(modified.append)
    turns: dict[int, int] = {}

    def revisits(turn: int) -> Iterator[Operation]:
        pending: dict[int, Operation] = {}
        while True:
            for each in (*modified, *reversed(inserted)):
                if turns.get(id(each), turn) <= turn:
                    pending[id(each)] = each
            inserted.clear()
            modified.clear()
            if not pending:
                return
            yield pending.popitem()[1]

    for op in first_visits:
        yield op
        if inserted or modified:
            turns = turns or dict(zip(map(id, ops), count()))
            yield from sift(revisits(turns[id(op)]))
