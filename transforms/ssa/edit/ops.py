"""Moving, replacing and erasing ops, each in constant time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Operation, SSAValue

from ....ir import is_unused as is_unused
from ....ir import links
from ....ir import users_of as users_of
from ....rewriting import current_rewriter
from ....rewriting.rewriter import is_dead as is_dead


def move_before(op: Operation, anchor: Operation) -> None:
    links.unlink(op)
    links.link_before(op, anchor)
    current_rewriter().notify_op_modified(op)


def erase(op: Operation) -> None:
    """Remove an op. Whatever still uses its results must go too. Its `parent` becomes None."""
    current_rewriter().erase(op, safe_erase=False)


def replace(op: Operation, values: Sequence[SSAValue]) -> None:
    """Erase an op, with `values` in place of its results."""
    current_rewriter().replace(op, (), values)


def set_operand(op: Operation, index: int, value: SSAValue) -> None:
    current_rewriter().set_operand(op, index, value)


def replace_uses(old: SSAValue, new: SSAValue) -> None:
    current_rewriter().replace_all_uses_with(old, new)


def insert_before(op: Operation, anchor: Operation) -> None:
    current_rewriter().insert_before(op, anchor)


def append(op: Operation, block: Block) -> None:
    current_rewriter().append(op, block)


def erase_if_dead(values: Iterable[SSAValue]) -> None:
    current_rewriter().erase_if_dead(values)
