"""Inserting, moving, replacing and erasing ops, each in constant time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue, SSAValues

from ....dialects.interfaces import effects_of


def users_of(value: SSAValue) -> list[Operation]:
    """One entry for each use."""
    users: list[Operation] = []
    use = value.first_use
    while use is not None:
        users.append(use._operation)
        use = use._next_use
    return users


def is_unused(op: Operation) -> bool:
    for result in op.results:  # noqa: SIM110 (a generator would double the time)
        if result.first_use is not None:
            return False
    return True


def set_operand(op: Operation, index: int, value: SSAValue) -> None:
    operands = [*op._operands]
    use = op._operand_uses[index]
    operands[index].remove_use(use)
    value.add_use(use)
    operands[index] = value
    op._operands = SSAValues(operands)


def replace_uses(old: SSAValue, new: SSAValue) -> None:
    if old is new:
        return
    use = old.first_use
    old.first_use = None
    while use is not None:
        following, user = use._next_use, use._operation
        operands = [*user._operands]
        operands[use._index] = new
        user._operands = SSAValues(operands)
        new.add_use(use)
        use = following


def insert_before(op: Operation, anchor: Operation) -> None:
    """Put a detached op ahead of `anchor`."""
    block, previous = anchor.parent, anchor._prev_op
    assert block is not None and op.parent is None
    op.parent, op._prev_op, op._next_op, anchor._prev_op = block, previous, anchor, op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op


def append(op: Operation, block: Block) -> None:
    """Put a detached op at the end of `block`."""
    previous = block._last_op
    op.parent, op._prev_op, block._last_op = block, previous, op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op


def move_before(op: Operation, anchor: Operation) -> None:
    op.detach()
    insert_before(op, anchor)


def erase(op: Operation) -> None:
    """Remove an op. Whatever still uses its results must go too. Its `parent` becomes None."""
    op.detach()
    op.drop_all_references()


def replace(op: Operation, values: Sequence[SSAValue]) -> None:
    """Erase an op, with `values` in place of its results."""
    for result, value in zip(op.results, values, strict=True):
        replace_uses(result, value)
    erase(op)


def is_dead(op: Operation) -> bool:
    return op._next_op is not None and is_unused(op) and effects_of(op).removable


def erase_if_dead(values: Iterable[SSAValue]) -> None:
    """Erase the ops that define `values` if they are dead, and then those that fed them."""
    pending = list(values)
    while pending:
        value = pending.pop()
        if value.first_use is None and type(value) is OpResult and is_dead(value.op):
            pending += value.op._operands
            erase(value.op)
