"""Trying a set of patterns again only on the ops where the outcome may have changed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator

from xdsl.ir import Operation, OpResult

from ..analysis.kept import checks_everything, notes_on_ops
from ..diagnostics.ir import error_at
from ..dialects.interfaces import OFFSET, OPERATOR
from ..ir import count_uses_to_two, operands_of, users_of
from .rewriter import Rewriter, current_rewriter


def only_changed(
    ops: Iterable[Operation], patterns: Hashable, rewriter: Rewriter
) -> Iterator[Operation]:
    """Leaves out each op that `patterns` have left alone before, if they would see the same now.

    They may look at the op, at the tree of operators and addresses that feeds it, and at whether
    each of those has no use, one, or more. For an op without operands, such as a constant to
    pool, they may look at the ops before it. `ops` has definitions before their uses.
    """
    if (idle := notes_on_ops(patterns)) is None:
        yield from ops
        return

    def wake_users(op: Operation) -> None:
        if OPERATOR[type(op)] is not None or OFFSET[type(op)] is not None:
            for result in op.results:
                for user in users_of(result):
                    idle.pop(id(user), None)

    def wake_last_users(erased: Operation) -> None:
        for value in operands_of(erased):
            if type(value) is OpResult and idle.get(id(value.op)) == 2:
                del idle[id(value.op)]  # So that many erasures go through its users only once.
                wake_users(value.op)

    rewriter.operation_removal_handler.append(wake_last_users)
    is_checked, is_past_a_change = checks_everything(), False
    for op in ops:
        uses = count_uses_to_two(op)
        if idle.get(id(op)) != uses or (is_past_a_change and not operands_of(op)):
            is_past_a_change = True
            if op.parent is not None:
                idle[id(op)] = uses  # An edit of the op takes this away again.
                wake_users(op)
                yield op
        elif is_checked:
            yield from _in_vain(op, rewriter)


def perhaps_changed(ops: Iterable[Operation], patterns: Hashable) -> Iterable[Operation]:
    """Quickly leaves out most of what `only_changed` would."""
    if (idle := notes_on_ops(patterns)) is None or checks_everything():
        return ops
    return (op for op in ops if idle.get(id(op)) != count_uses_to_two(op) or not operands_of(op))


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
    rewriter.has_done_action = False
    yield op
    if rewriter.has_done_action:
        raise error_at(op, f"this {op.name} would have been skipped, yet was rewritten")
