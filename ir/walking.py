"""Reading IR. Each list is a copy, so it is safe to go through while the IR changes."""

from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue

OpT = TypeVar("OpT", bound=Operation)

operands_of: Callable[[Operation], tuple[SSAValue, ...]] = attrgetter("_operands")
"""Unpack it where speed matters: xDSL's tuple runs Python code for each subscript."""

successors_of: Callable[[Operation], tuple[Block, ...]] = attrgetter("_successors")

last_op_of: Callable[[Block], Operation | None] = attrgetter("_last_op")

_regions_of: Callable[[Operation], tuple[Region, ...]] = attrgetter("regions")

type_of: Callable[[SSAValue], Attribute] = attrgetter("_type")
"""Where speed matters: xDSL's property runs Python code."""

terminator_of: Callable[[Block], Operation] = attrgetter("_last_op")
"""Of a block of a CFG, which is never empty."""

first_op_of: Callable[[Block], Operation] = attrgetter("_first_op")
"""Likewise."""

parameters_of: Callable[[Block], tuple[BlockArgument, ...]] = attrgetter("_args")


def ops_of(block: Block) -> list[Operation]:
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def ops_by_block(blocks: Iterable[Block], heading: type[Operation]) -> list[list[Operation]]:
    """The ops of each block, without a first one of the class `heading`."""
    by_block: list[list[Operation]] = []
    for block in blocks:
        by_block.append(ops := [])
        op = block._first_op
        if op is not None and type(op) is heading:
            op = op._next_op
        while op is not None:
            ops.append(op)
            op = op._next_op
    return by_block


def blocks_of(region: Region) -> list[Block]:
    blocks: list[Block] = []
    block = region._first_block
    while block is not None:
        blocks.append(block)
        block = block._next_block
    return blocks


def ops_of_blocks(blocks: Iterable[Block]) -> list[Operation]:
    ops: list[Operation] = []
    for block in blocks:
        op = block._first_op
        while op is not None:
            ops.append(op)
            op = op._next_op
    return ops


def ops_under(root: Operation) -> list[Operation]:
    """The ops at any depth in `root`, region by region, each region before those inside it."""
    ops: list[Operation] = []
    regions = [*root.regions]
    for region in regions:
        own = ops_of_blocks(blocks_of(region))
        regions += chain.from_iterable(filter(None, map(_regions_of, own)))
        ops += own
    return ops


def walk_while_editing(region: Region, kind: type[OpT]) -> Iterator[OpT]:
    """The region's own ops of a kind. It is no copy, but the current op may be erased."""
    for block in blocks_of(region):
        following = block._first_op
        while (op := following) is not None:
            following = op._next_op
            if isinstance(op, kind):
                yield op


def ops_whose_class(region: Region, is_wanted: Callable[[Any], object]) -> list[Any]:
    """Of the region's own blocks. The test should run no Python code, as a cached one does not."""
    found: list[Operation] = []
    for block in blocks_of(region):
        op = block._first_op
        while op is not None:
            if is_wanted(type(op)):
                found.append(op)
            op = op._next_op
    return found


def is_fed_by(op: Operation, op_classes: Container[type]) -> bool:
    """Whether an operand is the result of an op of exactly one of these classes."""
    for value in op._operands:  # noqa: SIM110 (a generator would double the time)
        if type(value) is OpResult and type(value.op) in op_classes:
            return True
    return False


def last_op_of_each_class(region: Region) -> list[Operation]:
    """Enough to look at, for a check that goes by an op's class alone."""
    found: dict[type, Operation] = {}
    for block in blocks_of(region):
        op = block._first_op
        while op is not None:
            found[type(op)] = op
            op = op._next_op
    return [*found.values()]


def has_inner_regions(region: Region) -> bool:
    for block in blocks_of(region):
        op = block._first_op
        while op is not None:
            if op.regions:
                return True
            op = op._next_op
    return False


def snapshot(op: Operation) -> list[object]:
    """It equals a later one unless `op`, or an op or a block inside it, has changed meanwhile."""
    state: list[object] = []
    pending = [op]
    for each in pending:
        state += (each, each._operands, each._successors, each.results)
        state += (each.properties.copy(), each.attributes.copy())
        state += map(type_of, each.results)
        for region in each.regions:
            for block in blocks_of(region):
                state += (block, block._args, block._first_op)
                state += map(type_of, block._args)
                pending += ops_of(block)
    return state


def edge_snapshot(region: Region) -> list[object]:
    """It equals a later one unless a block, an edge or a terminator's class has changed."""
    state: list[object] = [region]
    block = region._first_block
    while block is not None:
        last = block._last_op
        state += (block, type(last), None if last is None else last._successors)
        block = block._next_block
    return state


def count_uses_to_two(op: Operation) -> int:
    """Whether its results have no use, one, or more."""
    count = 0
    for result in op.results:
        if (use := result.first_use) is not None:
            if count or use._next_use is not None:
                return 2
            count = 1
    return count


def users_of(value: SSAValue) -> list[Operation]:
    """One entry for each use."""
    users: list[Operation] = []
    use = value.first_use
    while use is not None:
        users.append(use._operation)
        use = use._next_use
    return users


def first_user_of(op: Operation) -> Operation | None:
    """Some user of one of its results."""
    for result in op.results:
        if (use := result.first_use) is not None:
            return use._operation
    return None


def uses_of(used: SSAValue | Block) -> list[tuple[Operation, int]]:
    """Each user, with the position of the operand or successor."""
    uses: list[tuple[Operation, int]] = []
    use = used.first_use
    while use is not None:
        uses.append((use._operation, use._index))
        use = use._next_use
    return uses


def is_unused(op: Operation) -> bool:
    for result in op.results:  # noqa: SIM110 (a generator would double the time)
        if result.first_use is not None:
            return False
    return True


def unused_ops(blocks: Iterable[Block]) -> list[Operation]:
    """Those, other than terminators, of which no result is used."""
    found: list[Operation] = []
    for block in blocks:
        op, last = block._first_op, block._last_op
        while op is not None and op is not last:
            for result in op.results:
                if result.first_use is not None:
                    break
            else:
                found.append(op)
            op = op._next_op
    return found


def wanted_or_unused_ops(
    blocks: Iterable[Block], is_wanted: Callable[[Any], object]
) -> list[Operation]:
    """`unused_ops`, and among them those of the wanted classes, as for `ops_whose_class`."""
    found: list[Operation] = []
    for block in blocks:
        op = block._first_op
        while op is not None:
            following = op._next_op
            if is_wanted(type(op)):
                found.append(op)
            elif following is not None:
                for result in op.results:
                    if result.first_use is not None:
                        break
                else:
                    found.append(op)
            op = following
    return found


def inflow_snapshot(block: Block) -> list[object]:
    """It equals a later one unless an edge into `block`, or what one passes, has changed."""
    state: list[object] = [block._args]
    use = block.first_use
    while use is not None:
        state += (use._index, use._operation._operands)
        use = use._next_use
    return state


def block_of(value: SSAValue) -> Block | None:
    """Where a value is defined. None once its op is erased."""
    return value.op.parent if type(value) is OpResult else value.block  # pyright: ignore
