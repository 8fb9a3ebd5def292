"""Changing a CFG: its edges, its blocks and their arguments."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....analysis.cfg import CFG, Edge, blocks_of, ops_of, terminator_of
from ....dialects.interfaces import BRANCH, branch_of, vocabulary_of
from .ops import append, erase, replace_uses


def redirect(edge: Edge, target: Block, arguments: Sequence[SSAValue] | None = None) -> None:
    """Point an edge at `target`. Without `arguments` it keeps those that it has."""
    op = edge.terminator
    op.successors[edge.position] = target
    if arguments is not None and (arguments or edge.arguments):
        branch_of(op).set_arguments(op, edge.position, arguments)


def new_block(after: Block, types: Iterable[Attribute] = ()) -> Block:
    """An empty block, placed after another."""
    assert after.parent is not None
    block = Block(arg_types=types)
    after.parent.insert_block_after(block, after)
    return block


def set_terminator(block: Block, op: Operation) -> None:
    """Replace the terminator of `block`, and keep its location."""
    old = terminator_of(block)
    op.location = old.location
    erase(old)
    append(op, block)


def replace_with_jump(edge: Edge) -> None:
    """Make `edge` the only way out of its block. The terminator's results must be unused."""
    block = edge.source
    set_terminator(block, vocabulary_of(block).jump(edge.target, edge.arguments))


def split_edge(edge: Edge) -> Block:
    """Put a block without arguments on an edge, and return it."""
    assert edge.can_split, "an exception edge cannot be split"
    jump = vocabulary_of(edge.source).jump(edge.target, edge.arguments)
    jump.location = edge.terminator.location
    block = new_block(edge.source)
    append(jump, block)
    redirect(edge, block, ())
    return block


def join_edges(edges: Sequence[Edge]) -> Block:
    """Send edges that have one target through a new block, placed just before it."""
    target = edges[0].target
    assert target.prev_block is not None and all(edge.can_split for edge in edges)
    block = new_block(target.prev_block, target.arg_types)
    append(vocabulary_of(target).jump(target, block.args), block)
    for edge in edges:
        redirect(edge, block)
    return block


def split_block(first: Operation) -> Block:
    """Move `first` and the ops after it to a new block. The old one is left unterminated."""
    old = first.parent
    assert old is not None
    block = new_block(old)
    previous = first._prev_op
    block._first_op, block._last_op, old._last_op = first, old._last_op, previous
    first._prev_op = None
    if previous is None:
        old._first_op = None
    else:
        previous._next_op = None
    for op in ops_of(block):
        op.parent = block
    return block


def merge_into_predecessor(edge: Edge) -> None:
    """Join two blocks. `edge` is a jump, and the only edge into its target."""
    source, target = edge.source, edge.target
    for parameter, argument in zip(target.args, edge.arguments, strict=True):
        replace_uses(parameter, argument)
    erase(edge.terminator)
    for op in ops_of(target):
        op._next_op = None
        append(op, source)
    target._first_op = target._last_op = None
    assert target.parent is not None
    target.parent.detach_block(target)


def erase_blocks(blocks: Iterable[Block]) -> None:
    """Remove blocks that only they themselves refer to. Their `parent` becomes None."""
    for block in blocks:
        assert block.parent is not None
        block.parent.detach_block(block)
        for op in ops_of(block):
            op.drop_all_references()
            op._next_op = op._prev_op = None


def pruned_cfg(region: Region) -> CFG:
    """The region's CFG, once the blocks that its entry does not reach are erased."""
    cfg = CFG(region)
    erase_blocks(cfg.unreachable())
    return cfg


def edit_arguments(
    blocks: Collection[Block], edit: Callable[[Edge, list[SSAValue]], Sequence[SSAValue]]
) -> None:
    """Give each edge into `blocks` the arguments that `edit` makes of those that it has."""
    terminators = {use._operation: None for block in blocks for use in block.uses}
    for op in terminators:
        branch = branch_of(op)
        edited = [
            edit(Edge(op, index), arguments) if op._successors[index] in blocks else arguments
            for index, arguments in enumerate(branch.all_arguments(op))
        ]
        branch.set_all_arguments(op, edited)


def keep_arguments(kept: Mapping[Block, Sequence[int]]) -> None:
    """Leave each block only the arguments at these positions. The others must end up unused."""
    edit_arguments(kept, lambda edge, values: [values[index] for index in kept[edge.target]])
    for block, positions in kept.items():
        keep_parameters(block, positions)


def keep_parameters(block: Block, positions: Sequence[int]) -> None:
    """As `keep_arguments`, but whoever enters the block is left as it is."""
    block._args = tuple(block._args[index] for index in positions)
    for index, argument in enumerate(block._args):
        argument.index = index


def has_known_edges(region: Region) -> bool:
    """Each branch is registered, and none leads to the entry block."""
    blocks = blocks_of(region)
    for block in blocks:
        if (op := block._last_op) is None or (op._successors and BRANCH[type(op)] is None):
            return False
    return blocks[0].first_use is None
