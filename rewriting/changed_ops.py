"""Trying a set of patterns again only on the ops where the outcome may have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from xdsl.ir import Operation, OpResult

from ..analysis.kept import checks_everything, notes_on_ops
from ..diagnostics.ir import error_at
from ..dialects.interfaces import OFFSET, OPERATOR
from ..ir import count_uses_to_two, operands_of, users_of
from .rewriter import Rewriter, current_rewriter


class ChangedOps:
    """Leaves out each op that `patterns` have left alone before, if they would see the same now.

    They may look at the op, at the tree of operators and addresses that feeds it, and at whether
    each of those has no use, one, or more. For an op without operands, such as a constant to
    pool, they may look at the ops before it.
    """

    def __init__(self, idle: dict[int, int], rewriter: Rewriter) -> None:
        self._idle = idle
        """For each op that was left alone, its uses then. An edit of the op takes it away."""
        self._rewriter = rewriter
        self._is_checked, self._is_past_a_change = checks_everything(), False
        rewriter.operation_removal_handler.append(self._wake_last_users)

    def first_visits(self, ops: list[Operation]) -> Iterator[Operation]:
        """`ops` has definitions before their uses."""
        if self._idle.keys().isdisjoint(map(id, ops)):
            return self._each(ops)
        return self.among(ops)

    def among(self, ops: Iterable[Operation]) -> Iterator[Operation]:
        idle, is_checked = self._idle, self._is_checked
        for op in ops:
            uses = count_uses_to_two(op)
            if idle.get(id(op)) != uses or (self._is_past_a_change and not operands_of(op)):
                self._is_past_a_change = True
                if op.parent is not None:
                    idle[id(op)] = uses
                    self._wake_users(op)
                    yield op
            elif is_checked:
                yield from _in_vain(op, self._rewriter)

    def _each(self, ops: list[Operation]) -> Iterator[Operation]:
        """None has been tried before, so no user needs waking: its turn is still to come."""
        idle, self._is_past_a_change = self._idle, True
        for op in ops:
            if op.parent is not None:
                idle[id(op)] = count_uses_to_two(op)
                yield op

    def _wake_users(self, op: Operation) -> None:
        if OPERATOR[type(op)] is not None or OFFSET[type(op)] is not None:
            for result in op.results:
                for user in users_of(result):
                    self._idle.pop(id(user), None)

    def _wake_last_users(self, erased: Operation) -> None:
        for value in operands_of(erased):
            if type(value) is OpResult and self._idle.get(id(value.op)) == 2:
                # So that many erasures go through its users only once.
                del self._idle[id(value.op)]
                self._wake_users(value.op)


def only_new_sights(
    ops: Iterable[Operation], sight: Callable[[Operation], object]
) -> Iterator[Operation]:
    """For patterns that see nothing but `sight(op)`: leaves out each op that shows as it did."""
    if (seen := notes_on_ops(sight)) is None:
        yield from ops
        return
    is_checked = checks_everything()
    for op in ops:
        if seen.get(id(op)) != (now := sight(op)):
            seen[id(op)] = now
            yield op
        elif is_checked:
            yield from _in_vain(op, current_rewriter())


def _in_vain(op: Operation, rewriter: Rewriter) -> Iterator[Operation]:
    """Gives an op that could be skipped, to check that no pattern changes it."""
    edited: list[Operation] = []  # Revisits may follow the op, and reset `has_done_action`.
    audience = (rewriter.operation_modification_handler, rewriter.operation_removal_handler)
    for handlers in audience:
        handlers.append(edited.append)
    yield op
    for handlers in audience:
        handlers.remove(edited.append)
    if edited:
        raise error_at(op, f"this {op.name} would have been skipped, yet was rewritten")
