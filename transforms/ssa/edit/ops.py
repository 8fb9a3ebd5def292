"""Moving, replacing and erasing ops, each in constant time."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from ....diagnostics.locations import hoisted
from ....ir import links
from ....rewriting import current_rewriter


def move_before(op: Operation, anchor: Operation) -> None:
    links.unlink(op)
    links.link_before(op, anchor)
    current_rewriter().notify_op_modified(op)


def hoist_before(op: Operation, anchor: Operation) -> None:
    """Move an op to where it runs before its own line does, or though that line never does."""
    op.location = hoisted(op.location, anchor.location)
    move_before(op, anchor)


def erase(op: Operation) -> None:
    """Remove an op. Whatever still uses its results must go too. Its `parent` becomes None."""
    current_rewriter().erase(op, safe_erase=False)


def replace(op: Operation, values: Sequence[SSAValue]) -> None:
    """Erase an op, with `values` in place of its results."""
    current_rewriter().replace(op, (), values)
