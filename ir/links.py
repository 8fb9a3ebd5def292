"""Changing the lists that hold IR together: of ops in a block, of uses, and of block arguments."""

from collections.abc import Iterable, Sequence
from typing import Any

from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue, SSAValues, Use

from .creation import add_uses
from .walking import blocks_of, ops_of

_NO_VALUES = SSAValues[Any]()


def link_before(op: Operation, anchor: Operation) -> None:
    """Put a detached op ahead of `anchor`."""
    block, previous = anchor.parent, anchor._prev_op
    assert block is not None and op.parent is None
    op.parent, op._prev_op, op._next_op, anchor._prev_op = block, previous, anchor, op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op


def link_last(op: Operation, block: Block) -> None:
    """Put a detached op at the end of `block`."""
    previous = block._last_op
    op.parent, op._prev_op, block._last_op = block, previous, op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op


def fill(block: Block, ops: Iterable[Operation]) -> None:
    """Put detached ops at the end of `block`."""
    previous = block._last_op
    for op in ops:
        op.parent, op._prev_op = block, previous
        if previous is None:
            block._first_op = op
        else:
            previous._next_op = op
        previous = op
    block._last_op = previous


def unlink(op: Operation) -> None:
    """Take an op out of its block. It goes on using its operands."""
    block, previous, following = op.parent, op._prev_op, op._next_op
    assert block is not None
    op.parent = op._prev_op = op._next_op = None
    if previous is None:
        block._first_op = following
    else:
        previous._next_op = following
    if following is None:
        block._last_op = previous
    else:
        following._prev_op = previous


def drop_references(op: Operation) -> None:
    """As `op.drop_all_references()`, in a third of the time."""
    pending = [op]
    for each in pending:
        each.parent = None
        if each._operand_uses:
            _remove_uses(each._operands, each._operand_uses)
            each._operand_uses = ()
        if each._successors:
            _remove_uses(each._successors, each._successor_uses)
            each._successors = each._successor_uses = ()
        for region in each.regions:
            region.parent = None
            for block in blocks_of(region):
                block.parent = block._next_block = block._prev_block = None
                pending += ops_of(block)


def _remove_uses(used: Iterable[SSAValue | Block], uses: Iterable[Use]) -> None:
    for each, use in zip(used, uses, strict=False):
        previous, following = use._prev_use, use._next_use
        if previous is None:
            each.first_use = following
        else:
            previous._next_use = following
        if following is not None:
            following._prev_use = previous


def move_tail(first: Operation, block: Block) -> None:
    """Move `first`, and the ops after it, to the end of another block."""
    op = first
    while op is not None:
        following = op._next_op
        unlink(op)
        link_last(op, block)
        op = following


def set_operand(op: Operation, index: int, value: SSAValue) -> None:
    operands = [*op._operands]
    use = op._operand_uses[index]
    operands[index].remove_use(use)
    value.add_use(use)
    operands[index] = value
    op._operands = SSAValues(operands)


def set_operands(op: Operation, values: Iterable[SSAValue]) -> None:
    """As `op.operands = values`."""
    operands = SSAValues(values)
    _remove_uses(op._operands, op._operand_uses)
    op._operands, op._operand_uses = operands, add_uses(op, operands)


def splice_operands(op: Operation, start: int, stop: int, values: Sequence[SSAValue]) -> None:
    """Put `values` in place of a run of operands. The others keep their uses."""
    operands, uses = [*op._operands], [*op._operand_uses]
    _remove_uses(operands[start:stop], uses[start:stop])
    operands[start:stop], uses[start:stop] = values, add_uses(op, values)
    for index in range(start, len(uses)):
        uses[index]._index = index
    op._operands, op._operand_uses = SSAValues(operands), tuple(uses)


def set_successors(op: Operation, blocks: Iterable[Block]) -> None:
    """As `op.successors = blocks`."""
    successors = tuple(blocks)
    _remove_uses(op._successors, op._successor_uses)
    op._successors, op._successor_uses = successors, add_uses(op, successors)


def order_blocks(region: Region, blocks: Iterable[Block]) -> None:
    """Give a region's blocks another order. None may be left out."""
    previous = None
    for block in blocks:
        block._prev_block, block._next_block = previous, None
        if previous is None:
            region._first_block = block
        else:
            previous._next_block = block
        previous = block
    region._last_block = previous


def move_uses(old: SSAValue, new: SSAValue) -> list[Operation]:
    """Make each use of `old` one of another value. Gives the user of each."""
    users: list[Operation] = []
    use = old.first_use
    old.first_use = None
    while use is not None:
        following, user = use._next_use, use._operation
        operands = [*user._operands]
        operands[use._index] = new
        user._operands = SSAValues(operands)
        new.add_use(use)
        users.append(user)
        use = following
    return users


def set_block_arguments(block: Block, arguments: Iterable[BlockArgument]) -> None:
    """All at once, where xDSL takes linear time for each. Branches are left as they are."""
    block._args = tuple(arguments)
    for index, argument in enumerate(block._args):
        argument.index = index


def forget_values(ops: Iterable[Operation]) -> None:
    """Leave ops without operands and results, where every SSA value around them goes too."""
    for op in ops:
        op._operands, op._operand_uses, op.results = _NO_VALUES, (), _NO_VALUES
